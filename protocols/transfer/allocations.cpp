#include "protocols/transfer/allocations.hpp"

#include <algorithm>

namespace verbatim::protocols {
namespace {

/// Fills a slot, or empties it.
struct AllocationPacket {
  Kind kind = Kind::allocation;
  std::uint32_t slot = 0;
  datatype::SharedAllocation shared{};
};

}  // namespace

bool PeerAllocation::try_map(datatype::Buffer& theirs, const datatype::Buffer& own) {
  expect(contains(shared_.allocation.range, theirs.footprint()), "a buffer lies outside its allocation");
  if (!std::exchange(has_tried_, true)) mapping_ = datatype::device_memory().map(shared_, own.some_address());
  if (mapping_) theirs = mapping_->translate(theirs);
  return mapping_ != nullptr;
}

std::optional<std::uint8_t> AllocationExchange::share(Connection& peer, Range range) {
  const std::optional<datatype::Allocation> allocation = datatype::device_memory().allocation_of(range);
  if (!allocation) return std::nullopt;
  Slots& slots = slots_[peer.id];
  std::size_t slot =
      std::ranges::find_if(slots.sent, [&](const auto& known) { return known && known->id == allocation->id; }) -
      slots.sent.begin();
  if (slot == Slots::count) {
    const datatype::SharedAllocation shared = datatype::device_memory().share(*allocation);
    if (!shared) return std::nullopt;
    recall_freed(peer, slots);
    slot = std::ranges::min_element(slots.last_used) - slots.last_used.begin();
    slots.sent[slot] = allocation;
    peer.send(bytes_of_packet(AllocationPacket{.slot = static_cast<std::uint32_t>(slot), .shared = shared}));
  }
  slots.last_used[slot] = ++uses_;
  return static_cast<std::uint8_t>(slot);
}

/// The driver keeps freed memory while a peer maps it, and may refuse to map its successor at the same address.
void AllocationExchange::recall_freed(Connection& peer, Slots& slots) {
  for (std::uint32_t slot = 0; slot < Slots::count; ++slot) {
    if (!slots.sent[slot] || datatype::device_memory().is_alive(*slots.sent[slot])) continue;
    slots.sent[slot].reset();
    slots.last_used[slot] = 0;
    peer.send(bytes_of_packet(AllocationPacket{.slot = slot}));
  }
}

std::shared_ptr<PeerAllocation> AllocationExchange::find(PeerId peer, std::uint8_t slot) {
  expect(slot < Slots::count && slots_[peer].received[slot], "a buffer lies in an allocation that was never shared");
  return slots_[peer].received[slot];
}

void AllocationExchange::on_packet(PeerId from, Kind /*kind*/, PacketBytes bytes) {
  const auto packet = read_header<AllocationPacket>(bytes);
  expect(packet.slot < Slots::count, "an allocation names no known slot");
  slots_[from].received[packet.slot] = packet.shared ? std::make_shared<PeerAllocation>(packet.shared) : nullptr;
}

}  // namespace verbatim::protocols
