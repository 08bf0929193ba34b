// Both ends of the locks of a rank that has neither mapped them nor an adapter's atomics. It asks in a packet, and the
// owner takes the lock in its name. So a lock costs one round trip, and nobody polls through the network.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "protocols/rma/lock_request.hpp"
#include "protocols/rma/packets.hpp"

namespace verbatim::protocols::rma {

class Window;

class ServedLocks final : private Work {
 public:
  explicit ServedLocks(Window& window) : window_(window) {}
  ~ServedLocks();

  /// Returns the number by which to release it.
  std::uint64_t ask(LockRequest& request, bool barges);
  /// The caller need not wait, but the window must not be freed until it is idle.
  void release(const Target& owner, std::uint64_t number);
  bool is_idle() const { return asked_.empty(); }

  void on_packet(const LockPacket& packet);

 private:
  /// At the origin, while it awaits an answer.
  struct Asked {
    Asked(LockRequest* waiting, Connection& owner) : request(waiting), answer(std::in_place, owner) {}
    LockRequest* request;  ///< Null for a release.
    std::optional<Expectation> answer;
  };
  /// At the owner.
  struct Proxy final : Waiter {
    Proxy(ServedLocks& served, const LockPacket& asking);
    void wake() override;

    ServedLocks& locks;
    LockPacket packet;
    LockRequest request;
  };

  void send(int to, LockPacket packet);
  /// Tells the ranks that have long been waiting who holds their lock.
  void advance() override;

  Window& window_;
  std::uint64_t last_number_ = 0;
  std::map<std::uint64_t, Asked> asked_;
  std::map<std::pair<int, std::uint64_t>, Proxy> proxies_;
  std::size_t waiting_ = 0;
  std::int64_t next_news_ = 0;
};

}  // namespace verbatim::protocols::rma
