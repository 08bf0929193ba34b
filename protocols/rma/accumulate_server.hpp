// The target's end of accumulates that travel in packets. It carries them out in order, under the lock that all other
// accumulates take.
#pragma once

#include <list>
#include <vector>

#include "protocols/rma/lock_request.hpp"

namespace verbatim::protocols::rma {

class Window;

class AccumulateServer final : private Work, private Waiter {
 public:
  explicit AccumulateServer(Window& window);
  ~AccumulateServer();

  void on_packet(PacketBytes bytes);

 private:
  void wake() override;
  void advance() override;
  /// Leaves what it fetches in `fetched_`.
  void apply(PacketBytes bytes);
  void reply_to(PacketBytes bytes);

  Window& window_;
  LockRequest lock_;
  std::list<std::vector<std::byte>> waiting_;  ///< For the lock.
  std::vector<Range> ranges_;
  std::vector<std::byte> fetched_;
};

}  // namespace verbatim::protocols::rma
