#include "lib/runtime/gpu/kernel_partitions.hpp"

#include "include/mpix_device.cuh"
#include "lib/cuda/detection.hpp"
#include "lib/cuda/memory.hpp"
#include "lib/runtime/gpu/rdma_writes.hpp"

namespace verbatim::runtime {

cuda::Device& device_for_kernels(std::uintptr_t address) {
  cuda::Device* device = cuda::is_driver_loaded() ? cuda::memory().device_beside(address) : nullptr;
  if (!device) objects::fail(MPI_ERR_OTHER, "this thread has no CUDA context; call cudaSetDevice first");
  return *device;
}

KernelPartitions::KernelPartitions(Process& process, Partitioned& request)
    : process_(process),
      request_(request),
      send_(dynamic_cast<PartitionedSend*>(&request)),
      receive_(dynamic_cast<PartitionedReceive*>(&request)) {
  if (receive_ && receive_->listener) objects::fail(MPI_ERR_REQUEST, "request has a handle for kernels already");
  cuda::Device& device = device_for_kernels(request.buffer().some_address());
  const cuda::Memory::Use in_use(device);
  flags_ = device.allocate_pinned(request.partitions() * sizeof(unsigned));
  const MPIX_Prequest_state state{flags_.as<unsigned>(), request.partitions(), send_ != nullptr};
  state_ = device.allocate(sizeof state);
  datatype::copy({&state, sizeof state}, state_.buffer);
  if (!receive_) return;

  const bool needs_flush = request.buffer().is_on_device() && needs_rdma_flush(process, device);
  receive_->listener = [this, &device, needs_flush](int partition, bool has_arrived) {
    if (flag(partition) == unsigned{has_arrived}) return;
    if (has_arrived && needs_flush) flush_rdma_writes(device);
    flag(partition) = has_arrived;
  };
  for (int partition = 0; request.is_active && partition < request.partitions(); ++partition)
    receive_->listener(partition, receive_->has_arrived(partition));
}

KernelPartitions::~KernelPartitions() {
  if (receive_) receive_->listener = nullptr;
}

bool KernelPartitions::wants_service() const {
  for (int partition = 0; send_ && partition < send_->partitions(); ++partition) {
    if (flag(partition).load(std::memory_order_relaxed) != 0) return true;
  }
  return false;
}

/// A partition that a kernel marks before its round has started waits for that.
void KernelPartitions::serve() {
  for (int partition = 0; send_ && send_->is_active && partition < send_->partitions(); ++partition) {
    if (flag(partition) == 0 || send_->is_ready(partition)) continue;
    flag(partition) = 0;
    send_->mark_ready(process_, partition);
  }
}

}  // namespace verbatim::runtime
