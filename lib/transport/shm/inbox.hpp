// A rank's side of the rings that lead to it: it reads them in order, and leases the private ones to the busiest
// writers.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "lib/transport/shm/segment.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport::shm {

/// There is no fence between a packet and this look, which would cost every message a wait for its cache line.
/// So a rank that falls asleep at that very moment is missed, and wakes at its timeout.
inline void wake(Mailbox& mailbox, const Doorbell& doorbell) {
  if (mailbox.is_asleep.load(std::memory_order_relaxed) && mailbox.is_asleep.exchange(false)) [[unlikely]] {
    doorbell.ring(mailbox.doorbell);
  }
}

class Inbox {
 public:
  /// `ranks` are those of the host. The arguments outlive it.
  Inbox(const Segment& segment, std::span<const int> ranks, std::size_t own_index, Cells& cells,
        const Doorbell& doorbell);

  /// An idle poll calls nothing, and so saves no registers.
  bool poll(protocols::Events& events) {
    if (shared_.has_packet() || !held_.empty()) return read_all(events);
    for (Inlet& inlet : inlets_) {
      if (inlet.ring.has_packet()) return read_private(&inlet, events);
    }
    return false;
  }

  bool has_packet() const {
    return shared_.has_packet() || !held_.empty() ||
           std::ranges::any_of(inlets_, [](const Inlet& inlet) { return inlet.writer && inlet.ring.has_packet(); });
  }

  [[gnu::always_inline]] void fetch_next_from(std::size_t index) const {
    if (const Inlet* inlet = writers_[index].inlet) inlet->ring.fetch_next();
  }

 private:
  struct Inlet;
  struct Writer {
    Mailbox* mailbox;
    Inlet* inlet;  ///< From its last packet in the shared ring until its private ring is freed.
    protocols::PeerId peer;
    int polls_waited;       ///< By early packets, since the last large one that was not early.
    std::uint32_t packets;  ///< Since the last review.
  };
  /// A private ring that has been used.
  struct Inlet {
    RingReader ring;
    Writer* writer;  ///< Null while the ring is free, or what is in it must wait for packets in the shared ring.
    std::atomic<RingLease>* lease;
    std::uint32_t count_at_review;
  };
  /// An early packet from the shared ring, which waits in its cell so that other writers' can pass it.
  struct HeldPacket {
    Writer* writer;
    std::byte* cell;
    std::size_t size;
  };

  bool should_hold(std::size_t size, Writer& writer, protocols::Events& events) const;
  /// Passes on those for which `is_due` holds, and returns whether there were any.
  bool deliver_held(auto is_due, protocols::Events& events);
  void take(RingReader& ring, const Writer& writer, protocols::Events& events);
  [[gnu::noinline]] bool read_all(protocols::Events& events);
  [[gnu::noinline]] bool read_private(Inlet* first, protocols::Events& events);
  bool read_shared(protocols::Events& events);
  void wake_refused_writers() const;
  void open(Writer& writer);
  void close(Inlet& inlet, protocols::Events& events);
  void review(protocols::Events& events);
  void make_way_for(Writer& writer);

  std::span<std::atomic<RingLease>> leases() const {
    return std::span(segment_.mailbox(own_index_).leases).first(segment_.private_rings());
  }
  RingLease lease_for(const Writer& writer, RingLease::State state) const {
    return {state, static_cast<std::uint16_t>(&writer - writers_.data())};
  }

  RingReader shared_;
  std::vector<Inlet> inlets_;     ///< Has room for all from the start, so they never move.
  std::vector<HeldPacket> held_;  ///< At most one for each writer.
  std::vector<Writer> writers_;
  std::size_t holds_from_;
  Cells& cells_;
  const Doorbell& doorbell_;
  const Segment& segment_;
  std::size_t own_index_;
};

/// Comes before any rank sends. On a host with a ring for each pair, it offers them all.
void offer_first_leases(const Segment& segment, std::size_t own_index);

}  // namespace verbatim::transport::shm
