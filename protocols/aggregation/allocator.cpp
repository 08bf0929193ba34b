#include "protocols/aggregation/allocator.hpp"

#include <algorithm>
#include <numeric>

namespace verbatim::aggregation {

Allocator::Allocator(std::size_t slots, std::size_t jobs) : all_slots_(slots), free_(slots), allocations_(jobs) {
  std::iota(free_.rbegin(), free_.rend(), 0);
}

void Allocator::open(std::uint32_t job, std::uint64_t secret, std::uint32_t workers) {
  allocations_[job].secret = secret;
  allocations_[job].workers = workers;
}

void Allocator::resize(std::uint32_t job, std::size_t slots, DataPlane& plane) {
  Allocation& allocation = allocations_[job];
  slots = std::min({slots, allocation.slots + free_.size(), std::size_t{most_job_slots}});
  if (slots == allocation.slots) return;
  while (allocation.slots > slots) free_.push_back(allocation.physical[--allocation.slots]);
  for (; allocation.slots < slots; free_.pop_back()) allocation.physical[allocation.slots++] = free_.back();
  allocation.epoch = slots == 0 ? 0 : ++last_epoch_;
  plane.install(job, allocation);
}

}  // namespace verbatim::aggregation
