// The layout of the memory that a host's ranks share. Each rank has a mailbox, cells, a shared ring that all others may
// write, and a few private rings that it leases to the busiest. Pages are touched only when they are used.
#pragma once

#include <sys/mman.h>
#include <sys/types.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "lib/system/mapping.hpp"
#include "lib/transport/shm/doorbell.hpp"
#include "lib/transport/shm/kernel_copy.hpp"
#include "lib/transport/shm/ring.hpp"

namespace verbatim::transport::shm {

enum class Verdict : std::uint8_t { unknown, yes, no };

/// Who writes a private ring. Its states follow each other in a circle, but an offer may also be withdrawn.
struct alignas(4) RingLease {
  enum State : std::uint16_t {
    free,
    offered,   ///< By the reader.
    taken,     ///< By the writer, with its last packet in the shared ring.
    recalled,  ///< By the reader. The writer may go on for as long as it likes.
    returned,  ///< By the writer, before it goes back to the shared ring. The reader frees it once it is empty.
  };
  State state;
  std::uint16_t writer;

  bool operator==(const RingLease&) const = default;
};

/// Enough for the six neighbours of a stencil, and few enough to poll.
inline constexpr std::size_t most_private_rings = 7;

/// What a rank shows to the others.
struct Mailbox {
  alignas(2 * cache_line) std::atomic<bool> is_asleep;
  std::atomic<bool> has_recall;  ///< Of a ring that this rank writes.
  ProcessCard card;
  Doorbell::Address doorbell;
  Doorbell::Address interrupts;
  bool kernel_copy_is_cheap;          ///< The first rank finds this out for all.
  system::ShmTuning tuning;           ///< Likewise, since a rank under Valgrind sees another processor.
  std::atomic<Verdict> can_copy;      ///< It may use the kernel copy.
  std::atomic<Verdict> is_reachable;  ///< Others may use the kernel copy on it.
  std::atomic<bool> is_room_wanted;   ///< By any writer of its shared ring.
  std::array<std::atomic<RingLease>, most_private_rings> leases;
  alignas(2 * cache_line) std::atomic<WritersPosition> writers;
  alignas(2 * cache_line) std::array<std::atomic<std::uint64_t>, 384> claim_words;
};

/// What one rank has found of another.
struct Pair {
  std::atomic<Verdict> last_copy;  ///< When it last used the kernel copy on it.
  std::atomic<bool> wants_room;    ///< In its shared ring.
};

/// Ranks are numbered here by their position among those of the host.
class Segment {
 public:
  explicit Segment(std::size_t local_size)
      : local_size_(local_size),
        shape_(shape_for(private_rings() + 1)),
        cells_at_(whole_pages(sizeof(Mailbox) + local_size * sizeof(Pair))),
        shared_ring_at_(cells_at_ + whole_pages(Cells::memory_for(max_packet()))),
        private_rings_at_(shared_ring_at_ + whole_pages(shared_shape.memory())),
        ring_size_(whole_pages(shape_.memory())),
        share_(private_rings_at_ + private_rings() * ring_size_) {}

  static constexpr RingShape shared_shape{.slots = 1024, .bytes = 512 << 10};

  std::size_t private_rings() const { return std::min(local_size_ - 1, most_private_rings); }
  bool has_ring_for_each_pair() const { return private_rings() == local_size_ - 1; }

  std::size_t size() const { return local_size_ * share_; }
  void set_memory(std::byte* memory) { memory_ = memory; }
  RingShape ring_shape() const { return shape_; }
  /// The reader's processor then cannot guess the next slots, and take them from a writer that has prefetched them.
  void scatter_slots() { shape_.step = 37; }

  std::size_t max_packet() const { return std::min<std::size_t>(shape_.bytes / 8 + cache_line, largest_packet); }

  Cells deal_cells(std::size_t index) const {
    return {memory_ + index * share_ + cells_at_, max_packet(), local_size_};
  }

  Mailbox& mailbox(std::size_t index) const { return *reinterpret_cast<Mailbox*>(memory_ + index * share_); }
  Pair& pair(std::size_t from, std::size_t to) const { return reinterpret_cast<Pair*>(&mailbox(to) + 1)[from]; }
  std::byte* shared_ring(std::size_t to) const { return memory_ + to * share_ + shared_ring_at_; }
  /// A long ring would slow thousands of messages with a fault for each page. A full host would sooner save the memory.
  std::byte* open_private_ring(std::size_t to, std::size_t number) const {
    std::byte* ring = memory_ + to * share_ + private_rings_at_ + number * ring_size_;
    if (has_ring_for_each_pair()) madvise(ring, shape_.memory(), MADV_POPULATE_WRITE);
    return ring;
  }

 private:
  /// A long ring's lines have left the reader's own cache when they are written again. All of a rank's take 2 MiB.
  static RingShape shape_for(std::size_t ranks) {
    const auto bytes = std::min<std::size_t>(std::bit_floor((2 << 20) / ranks), 1 << 20);
    return {.slots = 256, .bytes = static_cast<std::uint32_t>(bytes)};
  }
  static std::size_t whole_pages(std::size_t size) {
    return (size + system::page_size() - 1) / system::page_size() * system::page_size();
  }

  std::size_t local_size_;
  RingShape shape_;
  std::size_t cells_at_;
  std::size_t shared_ring_at_;
  std::size_t private_rings_at_;
  std::size_t ring_size_;
  std::size_t share_;
  std::byte* memory_ = nullptr;
};

}  // namespace verbatim::transport::shm
