// What an `MPIX_Prequest` names: a flag for each partition, in pinned memory. A kernel raises a send's, and the proxy
// starts that partition. The rank raises a receive's as the partition arrives.
#pragma once

#include "lib/cuda/device.hpp"
#include "lib/runtime/gpu/proxy.hpp"
#include "lib/runtime/partitioned.hpp"

namespace verbatim::runtime {

class KernelPartitions final : public Proxy::Client {
 public:
  KernelPartitions(Process& process, Partitioned& request);
  ~KernelPartitions() override;

  MPIX_Prequest handle() const { return state_.as<MPIX_Prequest_state>(); }

 private:
  bool wants_service() const override;
  void serve() override;
  std::atomic_ref<unsigned> flag(int partition) const { return std::atomic_ref(flags_.as<unsigned>()[partition]); }

  Process& process_;
  objects::Ref<Partitioned> request_;
  PartitionedSend* send_;
  PartitionedReceive* receive_;
  cuda::Block flags_;
  cuda::Block state_;
};

/// The GPU that holds the address, or else the calling thread's. Throws if there is neither.
cuda::Device& device_for_kernels(std::uintptr_t address);

}  // namespace verbatim::runtime
