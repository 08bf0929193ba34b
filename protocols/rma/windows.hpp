// The worker's client for one-sided communication. It owns the rank's windows, and hands each its packets.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "protocols/rma/accumulator.hpp"
#include "protocols/transfer/transfers.hpp"

namespace verbatim::protocols::rma {

class Window;
struct WindowOptions;

/// What a rank has started through one route, by `Verb`.
struct Traffic {
  struct Count {
    std::uint64_t operations = 0;
    std::uint64_t bytes = 0;
  };
  std::array<Count, verb_names.size()> counts;
};

class Windows final : private Client {
 public:
  /// Null for a code that names none. An operator lives as long as the windows.
  using FindOperator = std::function<const Operator*(std::uint32_t code)>;

  Windows(Transfers& own_transfers, FindOperator operators);
  ~Windows();

  Window& make(const WindowOptions& options);
  /// No rank may use it any more.
  void destroy(Window& window);

  Transfers& transfers;
  const FindOperator find_operator;
  std::vector<Traffic> traffic;  ///< For each of the worker's routes.

  // What the windows share
  Pool<Outstanding> outstanding;
  std::vector<std::byte> draft;  ///< For the length of one call.

 private:
  void on_packet(PeerId from, Kind kind, PacketBytes bytes) override;

  std::unique_ptr<Pool<Window>> windows_;
};

}  // namespace verbatim::protocols::rma
