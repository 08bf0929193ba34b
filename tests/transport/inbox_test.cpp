// The leases of private rings, with each writer's steps taken by hand.
#include "lib/transport/shm/inbox.hpp"

#include <cstring>
#include <memory>
#include <numeric>
#include <vector>

#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using namespace transport::shm;

/// Rank 0 of 12. Each writer numbers its packets, and they must come in that order.
struct Host final : protocols::Events {
  struct alignas(Mailbox) Lines {
    std::array<std::byte, alignof(Mailbox)> bytes{};
  };

  Host() {
    std::iota(ranks.begin(), ranks.end(), 0);
    segment.set_memory(reinterpret_cast<std::byte*>(memory.data()));
    segment.mailbox(0).tuning.cases.set(system::ShmTuning::hold);
    cells = segment.deal_cells(0);
    inbox = std::make_unique<Inbox>(segment, ranks, 0, cells, doorbell);
  }

  void on_packet(protocols::PeerId from, std::span<const std::byte> packet) override {
    int number = 0;
    std::memcpy(&number, packet.data(), sizeof number);
    REQUIRE(number == received.at(index_of(from))++);
  }
  void on_transfer_done(protocols::Token /*token*/) override { FAIL("nothing was posted"); }
  bool is_early(protocols::PeerId /*from*/) override { return true; }

  void number(std::byte* space, std::uint16_t writer) {
    REQUIRE(space);
    std::memcpy(space, &sent.at(writer), sizeof(int));
    ++sent.at(writer);
  }
  void send_shared(std::uint16_t writer, bool is_last = false, std::size_t size = 8) {
    SharedRingWriter ring(segment.shared_ring(0), Segment::shared_shape);
    number(ring.reserve(size, segment.mailbox(0).writers, cells), writer);
    ring.publish(size, writer, is_last);
  }
  void send_private(std::uint16_t writer, RingWriter& ring) {
    number(ring.reserve(8, cells), writer);
    ring.publish(8, false);
  }
  void drain() {
    while (inbox->has_packet()) inbox->poll(*this);
    REQUIRE(received == sent);
  }
  /// Enough for a review in which no other writer counts.
  void be_busy(std::uint16_t writer) {
    for (int left = 512; left > 0; --left) send_shared(writer);
    drain();
  }
  RingWriter take_lease(std::uint16_t writer, std::size_t ring) {
    REQUIRE(lease(ring).exchange({RingLease::taken, writer}) == RingLease{RingLease::offered, writer});
    send_shared(writer, /*is_last=*/true);
    return {segment.open_private_ring(0, ring), segment.ring_shape()};
  }
  std::atomic<RingLease>& lease(std::size_t ring) const { return segment.mailbox(0).leases.at(ring); }

  std::array<int, 12> ranks{}, sent{}, received{};
  Segment segment{ranks.size()};
  std::vector<Lines> memory{segment.size() / sizeof(Lines)};
  Cells cells;
  Doorbell doorbell;
  std::unique_ptr<Inbox> inbox;
};

TEST_CASE("a private ring goes from a quiet writer to a busy one, and both keep their order") {
  Host host;
  std::vector<RingWriter> rings;
  for (std::uint16_t writer = 1; writer <= most_private_rings; ++writer) {
    host.be_busy(writer);
    // More than one poll takes, so the private ring's packet is there before its turn.
    for (int left = 100; left > 0; --left) host.send_shared(writer);
    rings.push_back(host.take_lease(writer, writer - 1));
    host.send_private(writer, rings.back());
    host.drain();
  }

  host.be_busy(11);
  REQUIRE(host.lease(0).load() == RingLease{RingLease::recalled, 1});
  REQUIRE(host.segment.mailbox(1).has_recall);
  for (int left = 100; left > 0; --left) host.send_private(1, rings[0]);
  host.lease(0) = {RingLease::returned, 1};
  host.send_shared(1);
  host.drain();

  host.be_busy(11);
  RingWriter again = host.take_lease(11, 0);
  for (int left = 200; left > 0; --left) host.send_private(11, again);
  host.drain();
}

TEST_CASE("a writer that found no room is woken, though none of the packets were its own") {
  Host host;
  const Doorbell sleeper;
  host.segment.mailbox(2).doorbell = sleeper.address();
  host.segment.mailbox(2).is_asleep = true;
  host.segment.pair(2, 0).wants_room = true;
  host.segment.mailbox(0).is_room_wanted = true;
  host.send_shared(1);
  host.drain();
  REQUIRE(sleeper.silence());
}

TEST_CASE("an early packet in the shared ring lets other writers' pass, but not its own writer's") {
  Host host;
  host.send_shared(1, false, 8 << 10);
  host.send_shared(2);
  host.inbox->poll(host);
  REQUIRE(std::pair(host.received[1], host.received[2]) == std::pair(0, 1));
  if (GENERATE(false, true)) host.send_shared(1);
  host.drain();
}

}  // namespace
}  // namespace verbatim::tests
