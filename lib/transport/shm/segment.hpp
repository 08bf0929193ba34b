// The layout of the memory that a host's ranks share: a desk and cells for each rank, then a ring for each ordered
// pair. Pages are touched only when two ranks talk, so memory grows with the pairs that do.
#pragma once

#include <sys/types.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "lib/system/mapping.hpp"
#include "lib/transport/shm/doorbell.hpp"
#include "lib/transport/shm/ring.hpp"

namespace verbatim::transport::shm {

enum class Verdict : std::uint8_t { unknown, yes, no };

/// What a rank shows to the others.
struct Desk {
  alignas(2 * cache_line) std::atomic<bool> is_asleep;
  pid_t process;
  Doorbell::Address doorbell;
  std::uintptr_t probe_address;
  bool kernel_copy_is_cheap;          ///< The first seat finds this out for all.
  Eviction eviction;                  ///< Likewise, since a rank under Valgrind sees another processor.
  std::atomic<Verdict> can_copy;      ///< It may use the kernel copy.
  std::atomic<Verdict> is_reachable;  ///< Others may use the kernel copy on it.
  std::atomic<std::uint32_t> caller_count;
  alignas(2 * cache_line) std::array<std::atomic<std::uint64_t>, 384> claim_words;
};

/// Ranks are numbered here by their seat: their position among those of the host.
class Segment {
 public:
  explicit Segment(std::size_t seats)
      : seats_(seats),
        shape_(shape_for(seats)),
        cells_at_(whole_pages(sizeof(Desk) + (seats + 1) * sizeof(std::uint32_t))),
        desk_size_(cells_at_ + whole_pages(Cells::memory_for(max_packet()))),
        ring_size_(whole_pages(shape_.memory())) {}

  std::size_t size() const { return seats_ * desk_size_ + seats_ * seats_ * ring_size_; }
  void set_memory(std::byte* memory) { memory_ = memory; }
  RingShape ring_shape() const { return shape_; }
  /// The reader's processor then cannot guess the next slots, and take them from a writer that has prefetched them.
  void scatter_slots() { shape_.step = 37; }

  std::size_t max_packet() const { return std::min<std::size_t>(shape_.bytes / 8 + cache_line, largest_packet); }

  Cells deal_cells(std::size_t seat) const { return {memory_ + seat * desk_size_ + cells_at_, max_packet(), seats_}; }

  Desk& desk(std::size_t seat) const { return *reinterpret_cast<Desk*>(memory_ + seat * desk_size_); }
  /// The seats, plus one, of those that have begun to send to `seat`, then a zero. It polls only their rings.
  std::atomic<std::uint32_t>* callers(std::size_t seat) const {
    return reinterpret_cast<std::atomic<std::uint32_t>*>(&desk(seat) + 1);
  }
  std::byte* ring(std::size_t from, std::size_t to) const {
    return memory_ + seats_ * desk_size_ + (to * seats_ + from) * ring_size_;
  }

 private:
  /// A long ring's lines have left the reader's own cache when they are written again. All of a rank's take 2 MiB.
  static RingShape shape_for(std::size_t seats) {
    const auto bytes = std::clamp<std::size_t>(std::bit_floor((2 << 20) / seats), 32 << 10, 1 << 20);
    return {.slots = static_cast<std::uint32_t>(std::clamp<std::size_t>(bytes >> 10, 64, 256)),
            .bytes = static_cast<std::uint32_t>(bytes)};
  }
  static std::size_t whole_pages(std::size_t size) {
    return (size + system::page_size() - 1) / system::page_size() * system::page_size();
  }

  std::size_t seats_;
  RingShape shape_;
  std::size_t cells_at_;
  std::size_t desk_size_;
  std::size_t ring_size_;
  std::byte* memory_ = nullptr;
};

}  // namespace verbatim::transport::shm
