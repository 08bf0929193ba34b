// Lets the ranks of a host map each other's device memory. An allocation's handle travels once, and is mapped once.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>

#include "datatype/device_memory.hpp"
#include "protocols/worker/worker.hpp"

namespace verbatim::protocols {

/// Device memory that a peer has shared. It is mapped when first used, until this is destroyed.
class PeerAllocation {
 public:
  explicit PeerAllocation(const datatype::SharedAllocation& shared) : shared_(shared) {}

  /// Turns a buffer of the peer's into one of this rank's, for use with `own`. Returns false if that cannot be done.
  bool try_map(datatype::Buffer& theirs, const datatype::Buffer& own);

 private:
  datatype::SharedAllocation shared_;
  bool has_tried_ = false;
  std::unique_ptr<datatype::DeviceMapping> mapping_;
};

class AllocationExchange final : private Client {
 public:
  explicit AllocationExchange(Worker& worker) { worker.handle({Kind::allocation}, *this); }

  /// The slot in which the peer has the allocation that holds the range, or will have after the connection's backlog.
  std::optional<std::uint8_t> share(Connection& peer, Range range);
  /// Called as a packet that names the slot arrives.
  std::shared_ptr<PeerAllocation> find(PeerId peer, std::uint8_t slot);

 private:
  /// The rank that owns the memory chooses the slots.
  struct Slots {
    static constexpr std::size_t count = 64;
    std::array<std::optional<datatype::Allocation>, count> sent;
    std::array<std::uint64_t, count> last_used{};
    std::array<std::shared_ptr<PeerAllocation>, count> received;
  };

  static void recall_freed(Connection& peer, Slots& slots);
  void on_packet(PeerId from, Kind kind, PacketBytes bytes) override;

  std::unordered_map<PeerId, Slots> slots_;
  std::uint64_t uses_ = 0;
};

}  // namespace verbatim::protocols
