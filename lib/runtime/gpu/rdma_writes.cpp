#include "lib/runtime/gpu/rdma_writes.hpp"

#include <algorithm>

#include "lib/cuda/memory.hpp"

namespace verbatim::runtime {

bool needs_rdma_flush(Process& process, cuda::Device& device) {
  const auto is_local = [](const protocols::Transport* transport) { return transport->costs().shares_devices; };
  if (std::ranges::all_of(process.job->fabric.transports(), is_local)) return false;
  const cuda::Memory::Use in_use(device);
  int ordinal = 0, ordering = 0;
  cuda::driver::current_device(&ordinal);
  cuda::driver::device_attribute(&ordering, cuda::rdma_writes_ordering, ordinal);
  return ordering < static_cast<int>(cuda::flush_to_owner);
}

void flush_rdma_writes(cuda::Device& device) {
  const cuda::Memory::Use in_use(device);
  // A GPU that no adapter can reach refuses.
  cuda::driver::flush_rdma_writes.attempt(0, cuda::flush_to_owner);
}

FlushQueue::FlushQueue(cuda::Device& device)
    : device_(device),
      rings_(device.allocate_pinned(cuda::WorkQueue::memory_for(depth))),
      queue_(rings_.as<std::byte>(), 1, depth) {}

void FlushQueue::serve() {
  while (queue_.peek()) queue_.take();
  if (!queue_.has_uncompleted()) return;
  flush_rdma_writes(device_);
  queue_.complete();
}

}  // namespace verbatim::runtime
