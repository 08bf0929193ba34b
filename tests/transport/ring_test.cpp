// The shared-memory ring by itself, so that the settings which only some processors use are tested on all.
#include "lib/transport/shm/ring.hpp"

#include <algorithm>
#include <deque>
#include <random>
#include <vector>

#include "lib/transport/shm/segment.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using namespace transport::shm;
using Packet = std::vector<std::byte>;

/// Has no zero, which is what eviction stores.
Packet random_packet(std::size_t largest, std::mt19937& random) {
  Packet packet(random() % 2 == 0 ? random() % (3 * cache_line) : random() % (largest + 1));
  std::ranges::generate(packet, [&] { return static_cast<std::byte>(random() | 1); });
  return packet;
}

TEST_CASE("a ring keeps its packets whole and in order, whichever slots it uses and packets it evicts") {
  // With 64 ranks the ring is short, and so laps often.
  Segment segment(64);
  if (GENERATE(false, true)) segment.scatter_slots();
  // Small packets use up the slots first, and large ones the bytes.
  const std::size_t largest = GENERATE_REF(Slot::capacity, segment.max_packet());
  const RingShape shape = segment.ring_shape();
  CAPTURE(shape.step, largest);

  std::vector<ReaderPosition> memory(shape.memory() / sizeof(ReaderPosition));
  RingWriter writer(reinterpret_cast<std::byte*>(memory.data()), shape);
  RingReader reader(reinterpret_cast<std::byte*>(memory.data()), shape);
  Cells none;
  std::deque<Packet> unread;
  std::mt19937 random(1);

  for (int round = 0; round < 200; ++round) {
    for (;;) {
      Packet packet = random_packet(largest, random);
      std::byte* space = writer.reserve(packet.size(), none);
      if (!space) break;
      std::ranges::copy(packet, space);
      writer.publish(packet.size(), random() % 2 == 0);
      unread.push_back(std::move(packet));
    }
    REQUIRE(!unread.empty());
    for (std::size_t left = 1 + random() % unread.size(); left > 0; --left, unread.pop_front()) {
      REQUIRE(reader.has_packet());
      REQUIRE(reader.next_size() == unread.front().size());
      reader.take(none,
                  [&](std::span<const std::byte> packet) { REQUIRE(std::ranges::equal(packet, unread.front())); });
    }
    REQUIRE(reader.has_packet() == !unread.empty());
  }
}

}  // namespace
}  // namespace verbatim::tests
