// Describes a buffer to the other side. For the direct scheme the description names a layout, which travels once.
#include <algorithm>

#include "protocols/engine.hpp"

namespace verbatim::protocols {
namespace {

/// A larger layout costs more to send and keep than the copy that it saves.
constexpr std::size_t largest_shared_layout = 1 << 20;

/// Exposing may pin the gaps too, which is not worth it for a few blocks in a vast array.
bool is_compact(const Buffer& buffer) {
  constexpr std::size_t always_affordable = 64 << 20;
  return buffer.layout()->serialized_size() <= largest_shared_layout &&
         buffer.footprint().length <= always_affordable + 16 * buffer.size();
}

LayoutSlots& layouts_of(Peer& peer) {
  if (!peer.layouts) peer.layouts = std::make_unique<LayoutSlots>();
  return *peer.layouts;
}

}  // namespace

/// Makes the buffer reachable if its shape says that is worth it, and corrects the shape if that fails.
void Engine::expose(Rendezvous& rendezvous) {
  rendezvous.shape.reachable &= rendezvous.buffer.is_contiguous() || is_compact(rendezvous.buffer);
  if (!rendezvous.shape.reachable) return;
  Peer& peer = *rendezvous.peer;
  const Access access = rendezvous.side == Side::sender ? Access::read : Access::write;
  rendezvous.exposure =
      ExposureLease(*peer.transport, peer.transport->expose(peer.id, rendezvous.buffer.footprint(), access));
  rendezvous.shape.reachable = static_cast<bool>(rendezvous.exposure);
  rendezvous.key = rendezvous.exposure->key;
}

WindowFields Engine::describe(Rendezvous& rendezvous) {
  const Shape& shape = rendezvous.shape;
  WindowFields fields{.mean_block = static_cast<std::uint32_t>(std::min<std::uint64_t>(shape.mean_block, UINT32_MAX))};
  if (shape.contiguous) fields.flags |= WindowFields::contiguous;
  if (shape.has_sink) fields.flags |= WindowFields::has_sink;
  if (!shape.reachable) return fields;
  fields.flags |= WindowFields::reachable;
  fields.address = rendezvous.buffer.base();
  fields.key = rendezvous.key;
  fields.offset = rendezvous.buffer.offset();
  if (!shape.contiguous) fields.layout_slot = share_layout(*rendezvous.peer, *rendezvous.buffer.layout());
  return fields;
}

/// Called as the packet arrives, while the slot still holds the layout that the packet means.
Window Engine::resolve(Peer& peer, const WindowFields& fields, std::size_t size) {
  Window window;
  window.shape = {.mean_block = fields.mean_block,
                  .contiguous = (fields.flags & WindowFields::contiguous) != 0,
                  .reachable = (fields.flags & WindowFields::reachable) != 0,
                  .has_sink = (fields.flags & WindowFields::has_sink) != 0};
  if (window.shape.reachable && !window.shape.contiguous) {
    if (fields.layout_slot < LayoutSlots::count) window.layout = layouts_of(peer).received[fields.layout_slot];
    expect(window.layout && window.layout->size() > 0, "a buffer has a layout that was never sent");
  }
  window.buffer = Buffer(fields.address, window.layout.get(), fields.offset, size);
  window.key = fields.key;
  return window;
}

std::uint16_t Engine::share_layout(Peer& peer, const datatype::Layout& layout) {
  LayoutSlots& slots = layouts_of(peer);
  const auto* known = std::ranges::find(slots.sent_ids, layout.id());
  if (known != slots.sent_ids.end()) return static_cast<std::uint16_t>(known - slots.sent_ids.begin());

  const auto slot = static_cast<std::uint16_t>(slots.next_evicted++ % LayoutSlots::count);
  slots.sent_ids[slot] = layout.id();
  const std::vector<std::byte> serialized = layout.serialize();
  const LayoutPacket header{.slot = slot, .size = serialized.size()};
  for (std::span rest(serialized); !rest.empty();) {
    const std::size_t length = std::min(rest.size(), peer.costs().max_packet - sizeof header);
    send_control(peer, std::as_bytes(std::span(&header, 1)), rest.first(length), Ordering::among_packets);
    rest = rest.subspan(length);
  }
  return slot;
}

void Engine::on_layout(Peer& peer, const LayoutPacket& packet, std::span<const std::byte> part) {
  LayoutSlots& slots = layouts_of(peer);
  expect(packet.slot < LayoutSlots::count && packet.size <= largest_shared_layout &&
             slots.arriving.size() + part.size() <= packet.size,
         "a layout does not fit its slot");
  slots.arriving.insert(slots.arriving.end(), part.begin(), part.end());
  if (slots.arriving.size() < packet.size) return;
  slots.received[packet.slot] = datatype::Layout::parse(std::exchange(slots.arriving, {}));
  expect(slots.received[packet.slot] != nullptr, "a layout is malformed");
}

}  // namespace verbatim::protocols
