// The shared-memory ring by itself, so that the settings which only some processors use are tested on all.
#include "lib/transport/shm/ring.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <random>
#include <vector>

#include "lib/transport/shm/segment.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using namespace transport::shm;
using Packet = std::vector<std::byte>;

/// A ring needs every byte zero at first, which padding need not be.
struct alignas(ReaderPosition) ZeroedLines {
  std::array<std::byte, sizeof(ReaderPosition)> bytes{};
};

/// Both ends of one ring. Without cells, every packet travels in the ring itself.
struct LoneRing {
  explicit LoneRing(const RingShape& shape)
      : memory(shape.memory() / sizeof(ZeroedLines)),
        writer(reinterpret_cast<std::byte*>(memory.data()), shape),
        reader(reinterpret_cast<std::byte*>(memory.data()), shape) {}

  void drain() {
    while (reader.has_packet()) reader.take(no_cells, [](std::span<const std::byte>) {});
    reader.release();
  }

  std::vector<ZeroedLines> memory;
  RingWriter writer;
  RingReader reader;
  Cells no_cells;
};

/// Has no zero, which is what eviction stores.
Packet random_bytes(std::size_t size, std::mt19937& random) {
  Packet packet(size);
  std::ranges::generate(packet, [&] { return static_cast<std::byte>(random() | 1); });
  return packet;
}

Packet random_packet(std::size_t largest, std::mt19937& random) {
  return random_bytes(random() % 2 == 0 ? random() % (3 * cache_line) : random() % (largest + 1), random);
}

TEST_CASE("a ring keeps its packets whole and in order, however it scatters, evicts and rewinds") {
  Segment segment(64);
  if (GENERATE(false, true)) segment.scatter_slots();
  // Small packets use up the slots first, and large ones the bytes.
  const std::size_t largest = GENERATE_REF(Slot::capacity, segment.max_packet());
  const RingShape shape = segment.ring_shape();
  CAPTURE(shape.step, largest);

  LoneRing ring(shape);
  std::deque<Packet> unread;
  std::mt19937 random(1);

  for (int round = 0; round < 60; ++round) {
    for (;;) {
      Packet packet = random_packet(largest, random);
      std::byte* space = ring.writer.reserve(packet.size(), ring.no_cells);
      if (!space) break;
      if (packet.size() > Slot::capacity && random() % 2 == 0) space = ring.writer.rewind_if_empty(packet.size());
      std::ranges::copy(packet, space);
      ring.writer.publish(packet.size(), random() % 2 == 0);
      unread.push_back(std::move(packet));
    }
    REQUIRE(!unread.empty());
    for (std::size_t left = 1 + random() % unread.size(); left > 0; --left, unread.pop_front()) {
      REQUIRE(ring.reader.has_packet());
      REQUIRE(ring.reader.next().size() == unread.front().size());
      ring.reader.take(ring.no_cells,
                       [&](std::span<const std::byte> packet) { REQUIRE(std::ranges::equal(packet, unread.front())); });
    }
    ring.reader.release();
    REQUIRE(ring.reader.has_packet() == !unread.empty());
  }
}

TEST_CASE("a shared ring keeps packets in the order of their reservation, whenever each is published") {
  constexpr RingShape shape{.slots = 64, .bytes = 32 << 10};
  const std::size_t largest = GENERATE(Slot::capacity, std::size_t{4} << 10);
  struct Sent {
    Packet packet;
    std::uint32_t writer;
    bool is_last;
    SharedRingWriter end;
    bool is_published = false;
  };
  LoneRing ring(shape);
  std::atomic<WritersPosition> writers{};
  std::deque<Sent> unread;
  std::mt19937 random(3);

  for (int round = 0; round < 300; ++round) {
    for (;;) {
      Sent sent{random_packet(largest, random), static_cast<std::uint32_t>(random() % Slot::most_writers),
                random() % 2 == 0, SharedRingWriter(reinterpret_cast<std::byte*>(ring.memory.data()), shape)};
      std::byte* space = sent.end.reserve(sent.packet.size(), writers, ring.no_cells);
      if (!space) break;
      std::ranges::copy(sent.packet, space);
      unread.push_back(std::move(sent));
    }
    REQUIRE(!unread.empty());
    for (Sent& sent : unread) {
      if (sent.is_published || random() % 8 == 0) continue;
      sent.end.publish(sent.packet.size(), sent.writer, sent.is_last);
      sent.is_published = true;
    }
    for (; !unread.empty() && unread.front().is_published; unread.pop_front()) {
      REQUIRE(ring.reader.has_packet());
      REQUIRE(ring.reader.next().writer() == unread.front().writer);
      REQUIRE(ring.reader.next().is_writers_last() == unread.front().is_last);
      ring.reader.take(ring.no_cells, [&](std::span<const std::byte> packet) {
        REQUIRE(std::ranges::equal(packet, unread.front().packet));
      });
    }
    ring.reader.release();
    REQUIRE(!ring.reader.has_packet());
  }
  CHECK(ring.reader.count() > 10 * shape.slots);
}

TEST_CASE("a full ring has all its room again once the reader releases it") {
  const RingShape shape = Segment(64).ring_shape();
  // The first size uses up the slots, and the others the bytes.
  const std::size_t size = GENERATE(8U, 1U << 10, 4U << 10);
  LoneRing ring(shape);
  const auto fill = [&] {
    int count = 0;
    for (; ring.writer.reserve(size, ring.no_cells); ++count) ring.writer.publish(size, false);
    return count;
  };

  const int room = fill();
  REQUIRE(room > 0);
  ring.drain();
  REQUIRE(fill() == room);
}

TEST_CASE("a ring rewinds only when it is empty, and then has all its room") {
  const RingShape shape = Segment(64).ring_shape();
  constexpr std::size_t size = 4 << 10, control = 256;
  LoneRing ring(shape);
  const auto send = [&]() -> std::byte* {
    if (!ring.writer.reserve(size, ring.no_cells)) return nullptr;
    std::byte* space = ring.writer.rewind_if_empty(size);
    ring.writer.publish(size, false);
    return space;
  };

  std::byte* const start = send();
  // Each round is a lap, so the positions pass 2^32.
  for (std::size_t round = 0; round < (std::size_t{1} << 32) / shape.bytes + 2; ++round) {
    ring.drain();
    std::size_t sent = 0;
    bool is_in_order = true;
    for (std::byte* space = send(); space; space = send()) is_in_order &= space == start + size * sent++;
    // The last packet's room is kept for control packets.
    REQUIRE((is_in_order && sent == shape.bytes / size - 1 && ring.writer.reserve(control, ring.no_cells)));
  }
}

TEST_CASE("cells that pass between two ranks never overlap, whatever the sizes of their packets") {
  Segment segment(GENERATE(2U, 8U));
  const std::size_t largest = segment.max_packet();
  const RingShape shape = segment.ring_shape();
  CAPTURE(largest);

  // Cells are named by their distance from a slot, so all lie in one array.
  const std::size_t share = shape.memory() + Cells::memory_for(largest);
  std::vector<ZeroedLines> memory(2 * share / sizeof(ZeroedLines));
  struct Rank {
    RingWriter writer;
    RingReader reader;
    Cells cells;
    std::deque<Packet> unread;
  };
  const auto start_of = [&](std::size_t rank) { return reinterpret_cast<std::byte*>(memory.data()) + rank * share; };
  const auto make = [&](std::size_t rank) {
    return Rank{
        {start_of(rank), shape}, {start_of(1 - rank), shape}, {start_of(rank) + shape.memory(), largest, 2}, {}};
  };
  std::array ranks{make(0), make(1)};
  std::mt19937 random(2);

  std::size_t in_cells = 0;
  for (int round = 0; round < 60; ++round) {
    const std::size_t turn = random() % 2;
    Rank& rank = ranks[turn];
    for (std::size_t left = random() % (rank.unread.size() + 1); left > 0; --left, rank.unread.pop_front()) {
      rank.reader.take(rank.cells, [&](std::span<const std::byte> packet) {
        REQUIRE(std::ranges::equal(packet, rank.unread.front()));
      });
    }
    rank.reader.release();
    for (int sent = 0; sent < 30; ++sent) {
      // The sizes that just fit a cell, and those that just do not.
      const std::size_t size = Cells::sizes[random() % Cells::sizes.size()] + random() % 3 - 1;
      Packet packet = random_bytes(std::min(size, largest), random);
      std::byte* space = rank.writer.reserve(packet.size(), rank.cells);
      if (!space) break;
      in_cells += rank.writer.is_in_cell();
      std::ranges::copy(packet, space);
      rank.writer.publish(packet.size(), random() % 2 == 0);
      ranks[1 - turn].unread.push_back(std::move(packet));
    }
  }
  // More than were dealt, so some came back.
  REQUIRE(in_cells > ranks.size() * Cells::sizes.size() * Cells::dealt);
}

TEST_CASE("a short packet neither takes a large cell nor brings one back") {
  std::vector<std::byte> memory(Cells::memory_for(largest_packet));
  Cells cells(memory.data(), largest_packet, 2);
  for (std::size_t count = 0; count < Cells::dealt; ++count) REQUIRE(cells.take(100) != nullptr);
  REQUIRE(cells.take(100) == nullptr);
  for (std::size_t count = 0; count < Cells::dealt; ++count) REQUIRE(cells.take(largest_packet) != nullptr);
  cells.keep(memory.data(), 100);
  REQUIRE(cells.take(largest_packet) == nullptr);
}

TEST_CASE("a packet takes the cell that last held one of its size, and otherwise the last to come") {
  std::vector<std::byte> memory(Cells::memory_for(largest_packet));
  Cells cells(memory.data(), largest_packet, 2);
  const std::array held{cells.take(largest_packet), cells.take(largest_packet), cells.take(largest_packet)};
  cells.keep(held[0], 10'000);
  cells.keep(held[1], 20'000);
  cells.keep(held[2], 30'000);
  REQUIRE(cells.take(10'000) == held[0]);
  REQUIRE(cells.take(15'000) == held[2]);
  REQUIRE(cells.take(15'000) == held[1]);
}

}  // namespace
}  // namespace verbatim::tests
