// The memory that the ranks of a host share for collectives. Each rank has a few shares of it, and gives one to each
// board that it is on. Pages are touched only when they are used, and first by their writer.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "lib/collectives/host/algorithms.hpp"
#include "protocols/worker/worker.hpp"

namespace verbatim::collectives::host {

/// Announces a post. Two cache lines, because processors fetch them in pairs.
struct alignas(128) PostHeader {
  std::atomic<std::uint64_t> round;
  std::uint64_t total;   ///< The size of the buffer that it is a part of.
  std::uint32_t offset;  ///< From the start of the share.
  std::uint32_t size;
  int tag;
  /// A small post needs no other memory.
  alignas(32) std::array<std::byte, 96> data;
};

/// One member's part of a board. Only that member writes it, but for the two counts below.
struct alignas(4096) Share {
  /// The last round whose posts the member has finished reading.
  alignas(128) std::atomic<std::uint64_t> finished;
  /// Whom it waited for when it last fell asleep.
  alignas(128) std::atomic<int> awaited;
  std::atomic<bool> has_sleeper;  ///< Some member has fallen asleep waiting for this one.
  std::atomic<int> users;         ///< The members that may yet read it.
  /// As many as a root may run ahead.
  std::array<PostHeader, 62> headers;
  std::array<std::byte, 2 * largest_post> ring;
};

/// A member's last-level cache, NUMA node and package. Each is -1 if the member is not bound to one.
using Place = std::array<int, 3>;

class Board;

class Arena {
 public:
  static std::size_t shares_within(std::size_t budget) {
    return std::min<std::size_t>(budget, 1 << 30) / sizeof(Share);
  }
  /// One is spare, so that ranks which disagree on a size still read no further than the memory goes.
  static std::size_t memory_for(std::size_t ranks, std::size_t shares_each) {
    return (ranks * shares_each + 1) * sizeof(Share);
  }

  /// `own_index` is this rank's among those of the host. `locate` is called at most once, since it may be slow.
  Arena(std::shared_ptr<std::byte> memory, std::size_t ranks, std::size_t own_index, std::size_t shares_each,
        protocols::Worker& rank_worker, std::function<Place()> locate)
      : worker(rank_worker),
        memory_(std::move(memory)),
        all_shares_(ranks * shares_each),
        first_own_(own_index * shares_each),
        shares_each_(shares_each),
        locate_(std::move(locate)) {}

  bool has_shares() const { return shares_each_ > 0; }
  bool has_share(std::size_t number) const { return number < all_shares_; }
  Share& share(std::size_t number) const { return reinterpret_cast<Share*>(memory_.get())[number]; }
  /// A blank share of this rank's, if it has one that no board uses.
  std::optional<std::size_t> take(int users) const;
  Place place() { return place_ ? *place_ : place_.emplace(locate_()); }

  protocols::Worker& worker;
  protocols::List<Board> waiting_boards;
  protocols::BlockCache spare_memory;
  /// What has gone through boards: collectives, and the bytes that this rank's copies and reductions wrote for them.
  std::uint64_t calls = 0;
  std::uint64_t bytes = 0;

 private:
  std::shared_ptr<std::byte> memory_;
  std::size_t all_shares_;
  std::size_t first_own_;
  std::size_t shares_each_;
  std::function<Place()> locate_;
  std::optional<Place> place_;
};

}  // namespace verbatim::collectives::host
