#include "protocols/transfer/buffers.hpp"

#include <algorithm>
#include <utility>

namespace verbatim::protocols {

namespace {

/// The next part of a serialised layout, which follows the header.
struct LayoutPacket {
  Kind kind = Kind::layout;
  std::uint32_t slot = 0;
  std::uint64_t size = 0;
};

/// A larger layout costs more to send and keep than the copy that it saves.
constexpr std::size_t largest_shared_layout = 1 << 20;

/// Exposing may pin the gaps too, which is not worth it for a few blocks in a vast array.
bool is_compact(const Buffer& buffer) {
  constexpr std::size_t always_affordable = 64 << 20;
  return buffer.layout()->serialized_size() <= largest_shared_layout &&
         buffer.footprint().length <= always_affordable + 16 * buffer.size();
}

}  // namespace

void LocalBuffer::register_device(Connection& peer) {
  const bool is_worth_it =
      buffer.size() > 0 &&
      (buffer.is_contiguous() || (shape.mean_block >= peer.costs().min_gather_block && is_compact(buffer)));
  if (is_worth_it) lease = peer.worker.regions().expose_device(peer, buffer.footprint());
  if (!lease) shape = unreachable_device;
}

void LocalBuffer::expose(Connection& peer, Access access) {
  if (shape.is_on_device) return;
  shape.reachable &= buffer.is_contiguous() || is_compact(buffer);
  if (!shape.reachable) return;
  lease = peer.worker.regions().expose(peer, buffer.footprint(), access);
  shape.reachable = static_cast<bool>(lease);
}

BufferDescriptor BufferExchange::describe(Connection& peer, const LocalBuffer& local) {
  const Shape& shape = local.shape;
  BufferDescriptor descriptor;
  descriptor.mean_block = static_cast<std::uint32_t>(std::min<std::uint64_t>(shape.mean_block, UINT32_MAX));
  if (shape.contiguous) descriptor.flags |= BufferDescriptor::contiguous;
  if (shape.has_sink) descriptor.flags |= BufferDescriptor::has_sink;
  if (shape.is_on_device) descriptor.flags |= BufferDescriptor::on_device;
  if (const std::optional<std::uint8_t> slot = share_allocation(peer, local.buffer)) {
    descriptor.flags |= BufferDescriptor::shared;
    descriptor.allocation_slot = *slot;
  } else if (shape.reachable) {
    descriptor.flags |= BufferDescriptor::reachable;
    descriptor.key = local.lease.key();
  } else {
    return descriptor;
  }
  descriptor.address = local.buffer.base();
  descriptor.offset = local.buffer.offset();
  if (local.buffer.is_contiguous()) return descriptor;
  descriptor.flags |= BufferDescriptor::has_layout;
  descriptor.layout_slot = share_layout(peer, *local.buffer.layout());
  return descriptor;
}

std::optional<std::uint8_t> BufferExchange::share_allocation(Connection& peer, const Buffer& buffer) {
  if (!buffer.is_on_device() || !peer.costs().shares_devices || buffer.size() == 0) return std::nullopt;
  if (buffer.layout() && buffer.layout()->serialized_size() > largest_shared_layout) return std::nullopt;
  return allocations_.share(peer, buffer.footprint());
}

RemoteBuffer BufferExchange::resolve(PeerId peer, const BufferDescriptor& descriptor, std::size_t size) {
  RemoteBuffer remote;
  remote.shape = {.mean_block = descriptor.mean_block,
                  .contiguous = (descriptor.flags & BufferDescriptor::contiguous) != 0,
                  .reachable = (descriptor.flags & BufferDescriptor::reachable) != 0,
                  .has_sink = (descriptor.flags & BufferDescriptor::has_sink) != 0,
                  .is_on_device = (descriptor.flags & BufferDescriptor::on_device) != 0};
  if (descriptor.flags & BufferDescriptor::shared)
    remote.allocation = allocations_.find(peer, descriptor.allocation_slot);
  if (descriptor.flags & BufferDescriptor::has_layout) {
    if (descriptor.layout_slot < LayoutSlots::count) remote.layout = layouts_[peer].received[descriptor.layout_slot];
    expect(remote.layout && remote.layout->size() > 0, "a buffer has a layout that was never sent");
  }
  remote.buffer = Buffer(descriptor.address, remote.layout.get(), descriptor.offset, size);
  remote.key = descriptor.key;
  return remote;
}

std::uint16_t BufferExchange::share_layout(Connection& peer, const datatype::Layout& layout) {
  LayoutSlots& slots = layouts_[peer.id];
  const auto* known = std::ranges::find(slots.sent_ids, layout.id());
  if (known != slots.sent_ids.end()) return static_cast<std::uint16_t>(known - slots.sent_ids.begin());

  const auto slot = static_cast<std::uint16_t>(slots.next_evicted++ % LayoutSlots::count);
  slots.sent_ids[slot] = layout.id();
  const std::vector<std::byte> serialized = layout.serialize();
  const LayoutPacket header{.slot = slot, .size = serialized.size()};
  for (std::span rest(serialized); !rest.empty();) {
    const std::size_t length = std::min(rest.size(), peer.costs().max_packet - sizeof header);
    peer.send(bytes_of_packet(header), rest.first(length));
    rest = rest.subspan(length);
  }
  return slot;
}

void BufferExchange::on_packet(PeerId from, Kind /*kind*/, PacketBytes bytes) {
  const auto packet = read_header<LayoutPacket>(bytes);
  const PacketBytes part = bytes.subspan(sizeof packet);
  LayoutSlots& slots = layouts_[from];
  expect(packet.slot < LayoutSlots::count && packet.size <= largest_shared_layout &&
             slots.arriving.size() + part.size() <= packet.size,
         "a layout does not fit its slot");
  slots.arriving.insert(slots.arriving.end(), part.begin(), part.end());
  if (slots.arriving.size() < packet.size) return;
  slots.received[packet.slot] = datatype::Layout::parse(std::exchange(slots.arriving, {}));
  expect(slots.received[packet.slot] != nullptr, "a layout is malformed");
}

}  // namespace verbatim::protocols
