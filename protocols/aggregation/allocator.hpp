// The memory layer. Jobs see only their own slots, numbered from 0, and a scheduler sees only how many each has.
//
// A share can change at any moment. It then gets a new epoch, and packets of the old one are answered with `stale`.
// The job's workers agree on how far they had come, and go on from there, so it loses only what was in flight.
#pragma once

#include <vector>

#include "protocols/aggregation/data_plane.hpp"

namespace verbatim::aggregation {

class Allocator {
 public:
  Allocator(std::size_t slots, std::size_t jobs = most_jobs);

  std::size_t all_slots() const { return all_slots_; }
  std::size_t free_slots() const { return free_.size(); }
  const Allocation& of(std::uint32_t job) const { return allocations_[job]; }

  /// The job has no slots yet.
  void open(std::uint32_t job, std::uint64_t secret, std::uint32_t workers);
  /// Grows, shrinks or takes away a share. It grows no further than there are free slots.
  void resize(std::uint32_t job, std::size_t slots, DataPlane& plane);

 private:
  std::size_t all_slots_;
  std::vector<std::uint32_t> free_;
  std::vector<Allocation> allocations_;
  std::uint64_t last_epoch_ = 0;
};

}  // namespace verbatim::aggregation
