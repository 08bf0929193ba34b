// Describes a buffer to a peer. For the direct scheme the description names a layout, which travels once.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "protocols/transfer/allocations.hpp"
#include "protocols/transfer/plan.hpp"
#include "protocols/worker/worker.hpp"

namespace verbatim::protocols {

using datatype::Buffer;

/// A buffer of this rank's, which a peer may be allowed to reach.
struct LocalBuffer {
  Buffer buffer;
  Shape shape;
  Lease lease;

  /// Takes a buffer, and finds its shape. That of device memory depends on whether the transport can register it.
  void open(Connection& peer, const Buffer& own, ForcedScheme forced) {
    buffer = own;
    shape = shape_of(own, peer.costs(), forced);
    if (own.is_on_device()) [[unlikely]]
      register_device(peer);
  }
  /// Makes it reachable if its shape says that is worth it, and corrects the shape if that fails.
  void expose(Connection& peer, Access access);

 private:
  void register_device(Connection& peer);
};

/// A buffer of a peer's.
struct RemoteBuffer {
  /// Maps it, if it and `own` are device memory on one host.
  bool try_map(const Buffer& own) { return allocation && own.is_on_device() && allocation->try_map(buffer, own); }

  Shape shape;
  Buffer buffer;  ///< In the peer's address space, and of the kind `host`, unless it has been mapped.
  RegionKey key;
  std::shared_ptr<const datatype::Layout> layout;  ///< Set if it came from the peer.
  std::shared_ptr<PeerAllocation> allocation;      ///< Set if the peer has shared the device memory that holds it.
  bool is_ring = false;  ///< Staging memory, through which the message passes round and round.
};

/// The form in which a `LocalBuffer` travels, to become a `RemoteBuffer`.
struct BufferDescriptor {
  static constexpr std::uint8_t contiguous = 1, reachable = 2, has_sink = 4, on_device = 8, has_layout = 16,
                                shared = 32;

  std::uint64_t address = 0;
  RegionKey key;
  std::uint64_t offset = 0;  ///< Into the layout's packed stream.
  std::uint32_t mean_block = 0;
  std::uint8_t flags = 0;
  std::uint8_t allocation_slot = 0;
  std::uint16_t layout_slot = 0;
};

class BufferExchange final : private Client {
 public:
  explicit BufferExchange(Worker& worker) : allocations_(worker) { worker.handle({Kind::layout}, *this); }

  /// Whether `describe` would let the peer map it.
  bool can_share(Connection& peer, const Buffer& buffer) { return share_allocation(peer, buffer).has_value(); }

  /// Sends the layout first if the peer lacks it. The descriptor must follow through the connection's backlog.
  BufferDescriptor describe(Connection& peer, const LocalBuffer& local);
  /// Called as the packet arrives, while the slot still holds the layout that the packet means.
  RemoteBuffer resolve(PeerId peer, const BufferDescriptor& descriptor, std::size_t size);

 private:
  /// Layouts that have travelled between two ranks. The rank that owns them chooses the slots.
  struct LayoutSlots {
    static constexpr std::size_t count = 32;
    std::array<std::uint64_t, count> sent_ids{};
    std::size_t next_evicted = 0;
    std::array<std::shared_ptr<const datatype::Layout>, count> received;
    std::vector<std::byte> arriving;
  };

  std::optional<std::uint8_t> share_allocation(Connection& peer, const Buffer& buffer);
  std::uint16_t share_layout(Connection& peer, const datatype::Layout& layout);
  void on_packet(PeerId from, Kind kind, PacketBytes bytes) override;

  std::unordered_map<PeerId, LayoutSlots> layouts_;
  AllocationExchange allocations_;
};

}  // namespace verbatim::protocols
