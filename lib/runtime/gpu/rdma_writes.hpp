// Before Hopper, a kernel that has started may see an adapter's writes to the GPU late, or out of order. Only the host
// can flush them.
#pragma once

#include "lib/cuda/device.hpp"
#include "lib/cuda/work_queue.hpp"
#include "lib/runtime/process.hpp"

namespace verbatim::runtime {

/// Whether the job has a network, and the device does not order that network's writes by itself.
bool needs_rdma_flush(Process& process, cuda::Device& device);
void flush_rdma_writes(cuda::Device& device);

/// A queue through which kernels ask for a flush. Each request completes after one that began later than it.
class FlushQueue {
 public:
  /// The device is in use.
  explicit FlushQueue(cuda::Device& device);

  const mpix::Queue& description() const { return queue_.description(); }
  bool is_busy() const { return queue_.is_busy(); }
  void serve();

 private:
  static constexpr std::uint32_t depth = 128;

  cuda::Device& device_;
  cuda::Block rings_;
  cuda::WorkQueue queue_;
};

}  // namespace verbatim::runtime
