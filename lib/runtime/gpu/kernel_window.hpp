// What an `MPIX_Kernel_win` names. For each rank it gives kernels that rank's memory, mapped, or else a queue.
#pragma once

#include <deque>

#include "lib/runtime/gpu/adapter_queues.hpp"
#include "lib/runtime/gpu/proxy.hpp"
#include "lib/runtime/gpu/rdma_writes.hpp"
#include "lib/runtime/gpu/served_queue.hpp"

namespace verbatim::runtime {

struct KernelWindowOptions {
  std::uint32_t depth = 128;
  bool maps_peers = true;
};

class KernelWindow final : public Proxy::Client {
 public:
  /// All ranks of the window call this together, and `close` too. If one fails, all do.
  KernelWindow(Process& process, Window& window, KernelWindowOptions options);
  void close();
  /// Makes the proxy let go of it.
  void abandon() const;

  /// Null on a rank that has no GPU. Its memory can be reached all the same.
  MPIX_Kernel_win handle() const { return state_.as<MPIX_Kernel_win_state>(); }

 private:
  std::vector<mpix::Part> map_parts(cuda::Device& device, bool maps_peers);
  void describe_to_kernels(cuda::Device& device, KernelWindowOptions options);
  bool wants_service() const override;
  void serve() override;

  Process& process_;
  Window& window_;
  datatype::Buffer own_;
  std::optional<AdapterQueues> adapter_;
  cuda::Block host_memory_;
  cuda::Block rings_;
  std::deque<ServedQueue> served_;
  std::optional<FlushQueue> flushes_;
  cuda::Block state_;
  /// Where the state holds the queue of each rank that the adapter reaches.
  std::map<int, datatype::Buffer> adapter_states_;
};

}  // namespace verbatim::runtime
