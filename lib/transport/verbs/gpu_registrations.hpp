// Registers GPU memory with the adapter (GPUDirect RDMA), and keeps it registered until it is freed.
#pragma once

#include <list>

#include "datatype/device_memory.hpp"
#include "lib/transport/verbs/device.hpp"

namespace verbatim::transport::verbs {

/// For reads, writes and atomics, by dma-buf or else by the driver's peer memory. Null if the adapter takes neither.
Owned<ibv_mr> register_gpu_memory(const Device& device, Range range);

class GpuRegistrations {
 public:
  explicit GpuRegistrations(const Device& device) : device_(device) {}

  /// Null if the adapter cannot reach it.
  ibv_mr* acquire(Range range);
  /// Returns false if that did not come from `acquire`.
  bool release(const void* region);

 private:
  struct Entry {
    datatype::Allocation allocation;
    Range range;
    Owned<ibv_mr> region;  ///< Null to remember a refusal, since asking takes a millisecond.
    std::size_t users = 0;
  };
  /// Returns whether any was registered.
  bool drop_idle(auto is_unwanted);

  const Device& device_;
  std::list<Entry> entries_;  ///< The most recently used comes first.
};

}  // namespace verbatim::transport::verbs
