// Holds lib/cuda/driver.hpp against cuda.h. It passes if it compiles.
#include <cuda.h>

#include <type_traits>

/// Whether a value of one type travels as one of the other does. Pointers must point at things of one size.
template <class Ours, class Theirs>
constexpr bool travels_as() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    if constexpr (requires(Ours ours, Theirs theirs) { sizeof *ours + sizeof *theirs; }) {
      return travels_as<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
    } else {
      return std::is_same_v<Ours, Theirs>;
    }
  } else {
    return sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>;
  }
}

template <class... Ours>
struct Parameters {
  template <class... Theirs>
  static constexpr bool suit(CUresult (*)(Theirs...)) {
    return (travels_as<Ours, Theirs>() && ...);
  }
};

#define VERBATIM_NAME(symbol) #symbol
#define VERBATIM_DRIVER_CALL(name, symbol, ...)           \
  inline constinit const Call<__VA_ARGS__> name(#symbol); \
  static_assert(Parameters<__VA_ARGS__>::suit(::symbol)); \
  static_assert(sizeof #symbol == sizeof VERBATIM_NAME(symbol), "cuda.h has a later version of " #symbol)
#include "lib/cuda/driver.hpp"

namespace verbatim::cuda {

constexpr bool same(unsigned ours, unsigned theirs) { return ours == theirs; }

static_assert(same(success, CUDA_SUCCESS) && same(not_found, CUDA_ERROR_NOT_FOUND) &&
              same(not_ready, CUDA_ERROR_NOT_READY));
static_assert(same(context_of_pointer, CU_POINTER_ATTRIBUTE_CONTEXT) &&
              same(memory_type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE));
static_assert(same(synchronises_copies, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS) &&
              same(buffer_id, CU_POINTER_ATTRIBUTE_BUFFER_ID));
static_assert(same(is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED) &&
              same(device_ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL));
static_assert(same(is_ipc_capable, CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE));
static_assert(same(range_start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) &&
              same(range_size, CU_POINTER_ATTRIBUTE_RANGE_SIZE));
static_assert(same(device_memory_type, CU_MEMORYTYPE_DEVICE) &&
              same(multiprocessor_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT));
static_assert(same(stream_non_blocking, CU_STREAM_NON_BLOCKING) && same(event_without_timing, CU_EVENT_DISABLE_TIMING));
static_assert(same(ipc_enables_peer_access, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
static_assert(same(host_portable, CU_MEMHOSTALLOC_PORTABLE) && same(host_mapped, CU_MEMHOSTALLOC_DEVICEMAP));
static_assert(same(host_portable, CU_MEMHOSTREGISTER_PORTABLE) && same(host_mapped, CU_MEMHOSTREGISTER_DEVICEMAP));
static_assert(same(host_io_memory, CU_MEMHOSTREGISTER_IOMEMORY) &&
              same(dma_buf_handle, CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD));
static_assert(same(flush_to_owner, CU_FLUSH_GPU_DIRECT_RDMA_WRITES_TO_OWNER));
static_assert(same(rdma_writes_ordering, CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING) &&
              same(flush_to_owner, CU_GPU_DIRECT_RDMA_WRITES_ORDERING_OWNER));

}  // namespace verbatim::cuda
