#include "lib/transport/shm/inbox.hpp"

#include <functional>
#include <utility>

namespace verbatim::transport::shm {

namespace {

/// The leases are reviewed after so many packets in the shared ring. A writer is busy if it sent a sixteenth of them.
constexpr std::uint32_t review_period = 256, busy = review_period / 16;
/// A bounded batch lets the caller post the receives for what follows.
constexpr int batch = 32;

}  // namespace

void offer_first_leases(const Segment& segment, std::size_t own_index) {
  if (!segment.has_ring_for_each_pair()) return;
  for (std::size_t number = 0; number < segment.private_rings(); ++number) {
    const auto writer = static_cast<std::uint16_t>(number + (number >= own_index));
    segment.mailbox(own_index).leases.at(number) = {RingLease::offered, writer};
  }
}

Inbox::Inbox(const Segment& segment, std::span<const int> ranks, std::size_t own_index, Cells& cells,
             const Doorbell& doorbell)
    : shared_(segment.shared_ring(own_index), Segment::shared_shape),
      holds_from_(segment.mailbox(0).tuning.has(system::ShmTuning::hold) ? 4 << 10 : SIZE_MAX),
      cells_(cells),
      doorbell_(doorbell),
      segment_(segment),
      own_index_(own_index) {
  inlets_.reserve(segment.private_rings());
  writers_.reserve(ranks.size());
  for (const int rank : ranks) {
    writers_.push_back({&segment.mailbox(writers_.size()), nullptr, protocols::PeerId{rank}, 0, 0});
  }
}

/// A large packet that is early stays where it is for a few polls, which often saves copying it aside.
inline bool Inbox::should_hold(std::size_t size, Writer& writer, protocols::Events& events) const {
  constexpr int most_polls = 16;
  if (size < holds_from_) return false;
  if (!events.is_early(writer.peer)) {
    writer.polls_waited = 0;
    return false;
  }
  if (writer.polls_waited == most_polls) return false;
  ++writer.polls_waited;
  return true;
}

[[gnu::always_inline]] inline void Inbox::take(RingReader& ring, const Writer& writer, protocols::Events& events) {
  ring.take(cells_, [&](std::span<const std::byte> packet) { events.on_packet(writer.peer, packet); });
}

bool Inbox::deliver_held(auto is_due, protocols::Events& events) {
  const std::size_t before = held_.size();
  for (auto held = held_.begin(); held != held_.end();) {
    if (!is_due(*held)) {
      ++held;
      continue;
    }
    events.on_packet(held->writer->peer, {held->cell + RingEnd::lead_for(held->size), held->size});
    cells_.keep(held->cell, held->size);
    held = held_.erase(held);
  }
  return held_.size() < before;
}

bool Inbox::read_all(protocols::Events& events) {
  const auto is_due = [&](const HeldPacket& held) { return !should_hold(held.size, *held.writer, events); };
  bool found = deliver_held(is_due, events);
  found |= read_shared(events);
  return read_private(inlets_.data(), events) || found;
}

bool Inbox::read_private(Inlet* first, protocols::Events& events) {
  bool found = false;
  for (Inlet& inlet : std::span(first, inlets_.data() + inlets_.size())) {
    const auto is_ready = [&] {
      return inlet.ring.has_packet() && inlet.writer && !should_hold(inlet.ring.next().size(), *inlet.writer, events);
    };
    if (!is_ready()) continue;
    Writer& writer = *inlet.writer;
    int left = batch;
    do {
      take(inlet.ring, writer, events);
    } while (--left > 0 && is_ready());
    inlet.ring.release();
    // It may be asleep for want of room.
    wake(*writer.mailbox, doorbell_);
    found = true;
  }
  return found;
}

bool Inbox::read_shared(protocols::Events& events) {
  int left = batch;
  for (; left > 0 && shared_.has_packet(); --left) {
    Writer& writer = writers_[shared_.next().writer()];
    // It has returned its ring, whose packets are older than this one.
    if (writer.inlet) close(*writer.inlet, events);
    deliver_held([&](const HeldPacket& held) { return held.writer == &writer; }, events);
    const std::size_t size = shared_.next().size();
    const bool is_last = shared_.next().is_writers_last();
    if (is_last || !should_hold(size, writer, events)) {
      take(shared_, writer, events);
    } else if (shared_.is_next_in_cell()) {
      held_.push_back({&writer, shared_.take_cell(), size});
    } else {
      break;
    }
    if (is_last) open(writer);
    ++writer.packets;
    if (shared_.count() % review_period == 0) review(events);
  }
  if (left == batch) return false;
  shared_.release();
  wake_refused_writers();
  return true;
}

void Inbox::wake_refused_writers() const {
  std::atomic<bool>& is_room_wanted = segment_.mailbox(own_index_).is_room_wanted;
  if (!is_room_wanted || !is_room_wanted.exchange(false)) return;
  for (std::size_t index = 0; index < writers_.size(); ++index) {
    std::atomic<bool>& wants_room = segment_.pair(index, own_index_).wants_room;
    if (wants_room && wants_room.exchange(false)) wake(*writers_[index].mailbox, doorbell_);
  }
}

void Inbox::open(Writer& writer) {
  const auto lease =
      std::ranges::find(leases(), lease_for(writer, RingLease::taken), [](auto& one) { return one.load(); });
  auto inlet = std::ranges::find(inlets_, &*lease, &Inlet::lease);
  if (inlet == inlets_.end()) {
    std::byte* memory = segment_.open_private_ring(own_index_, lease - leases().begin());
    inlet = inlets_.insert(inlet, {RingReader(memory, segment_.ring_shape()), nullptr, &*lease, 0});
  }
  inlet->writer = &writer;
  inlet->count_at_review = inlet->ring.count();
  writer.inlet = &*inlet;
}

void Inbox::close(Inlet& inlet, protocols::Events& events) {
  while (inlet.ring.has_packet()) take(inlet.ring, *inlet.writer, events);
  inlet.ring.release();
  std::exchange(inlet.writer, nullptr)->inlet = nullptr;
  inlet.lease->store({});
}

void Inbox::review(protocols::Events& events) {
  for (Inlet& inlet : inlets_) {
    if (inlet.lease->load().state == RingLease::returned) close(inlet, events);
    if (inlet.writer) inlet.writer->packets += inlet.ring.count() - inlet.count_at_review;
    inlet.count_at_review = inlet.ring.count();
  }
  std::vector<Writer*> waiting;
  for (Writer& writer : writers_) {
    const auto is_its = [&](RingLease lease) {
      return lease.state != RingLease::free && &writers_[lease.writer] == &writer;
    };
    if (writer.packets >= busy && std::ranges::none_of(leases(), is_its)) waiting.push_back(&writer);
  }
  std::ranges::sort(waiting, std::greater(), &Writer::packets);
  for (Writer* writer : waiting) make_way_for(*writer);
  for (Writer& writer : writers_) writer.packets = 0;
}

/// Offers it a ring, or recalls one that a later review can offer. A holder must be far less busy to lose its own.
void Inbox::make_way_for(Writer& writer) {
  for (std::atomic<RingLease>& lease : leases()) {
    if (lease.load().state == RingLease::free) return lease.store(lease_for(writer, RingLease::offered));
  }
  for (std::atomic<RingLease>& lease : leases()) {
    RingLease seen = lease;
    Writer& holder = writers_[seen.writer];
    if (4 * std::uint64_t{holder.packets} >= writer.packets) continue;
    if (seen.state == RingLease::offered && lease.compare_exchange_strong(seen, lease_for(writer, RingLease::offered)))
      return;
    if (seen.state == RingLease::taken && holder.inlet) {
      lease = lease_for(holder, RingLease::recalled);
      holder.mailbox->has_recall = true;
      return;
    }
  }
}

}  // namespace verbatim::transport::shm
