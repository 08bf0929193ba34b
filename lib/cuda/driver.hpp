// The part of CUDA's driver API that Verbatim uses. Nothing links to the driver, and no CUDA header is needed: each
// function is looked up when first called. tests/cuda/declarations.cu holds all of this against cuda.h.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace verbatim::cuda {

using Address = unsigned long long;
using Context = struct CUctx_st*;
using Event = struct CUevent_st*;
using Kernel = struct CUfunc_st*;
using Module = struct CUmod_st*;
using Stream = struct CUstream_st*;
struct IpcHandle {
  std::array<std::uint64_t, 8> words;
};

enum Result : unsigned { success = 0, not_found = 500, not_ready = 600 };
enum PointerAttribute : unsigned {
  context_of_pointer = 1,
  memory_type = 2,
  synchronises_copies = 6,
  buffer_id = 7,
  is_managed = 8,
  device_ordinal = 9,
  is_ipc_capable = 10,
  range_start = 11,
  range_size = 12,
};
inline constexpr unsigned device_memory_type = 2, multiprocessor_count = 16, rdma_writes_ordering = 118;
inline constexpr unsigned stream_non_blocking = 1, event_without_timing = 2, ipc_enables_peer_access = 1;
inline constexpr unsigned host_portable = 1, host_mapped = 2, host_io_memory = 4;
inline constexpr unsigned dma_buf_handle = 1, flush_to_owner = 100;

inline constexpr const char* driver_name = "libcuda.so.1";

/// Null if the program has not loaded the driver, or the driver lacks it.
void* find_in_driver(const char* name);
/// Throws `datatype::DeviceError`.
[[noreturn]] void fail_call(const char* name, Result result);

template <class... Parameters>
class Call {
 public:
  constexpr explicit Call(const char* name) : name_(name) {}

  Result attempt(Parameters... arguments) const {
    if (!function_.load(std::memory_order_relaxed)) function_ = find_in_driver(name_);
    const auto function = reinterpret_cast<Result (*)(Parameters...)>(function_.load(std::memory_order_relaxed));
    return function ? function(arguments...) : not_found;
  }
  void check(Result result) const {
    if (result != success) fail_call(name_, result);
  }
  void operator()(Parameters... arguments) const { check(attempt(arguments...)); }

 private:
  const char* name_;
  mutable std::atomic<void*> function_ = nullptr;
};

#ifndef VERBATIM_DRIVER_CALL
#define VERBATIM_DRIVER_CALL(name, symbol, ...) inline constinit const Call<__VA_ARGS__> name(#symbol)
#endif

namespace driver {

VERBATIM_DRIVER_CALL(error_name, cuGetErrorName, Result, const char**);
VERBATIM_DRIVER_CALL(get_device, cuDeviceGet, int*, int);
VERBATIM_DRIVER_CALL(device_attribute, cuDeviceGetAttribute, int*, unsigned, int);
VERBATIM_DRIVER_CALL(retain_primary_context, cuDevicePrimaryCtxRetain, Context*, int);

VERBATIM_DRIVER_CALL(current_context, cuCtxGetCurrent, Context*);
VERBATIM_DRIVER_CALL(current_device, cuCtxGetDevice, int*);
VERBATIM_DRIVER_CALL(context_id, cuCtxGetId, Context, unsigned long long*);
VERBATIM_DRIVER_CALL(push_context, cuCtxPushCurrent_v2, Context);
VERBATIM_DRIVER_CALL(pop_context, cuCtxPopCurrent_v2, Context*);
VERBATIM_DRIVER_CALL(stream_priorities, cuCtxGetStreamPriorityRange, int*, int*);

VERBATIM_DRIVER_CALL(pointer_attributes, cuPointerGetAttributes, unsigned, PointerAttribute*, void**, Address);
VERBATIM_DRIVER_CALL(set_pointer_attribute, cuPointerSetAttribute, const void*, PointerAttribute, Address);
VERBATIM_DRIVER_CALL(allocate, cuMemAlloc_v2, Address*, std::size_t);
VERBATIM_DRIVER_CALL(free, cuMemFree_v2, Address);
VERBATIM_DRIVER_CALL(allocate_pinned, cuMemHostAlloc, void**, std::size_t, unsigned);
VERBATIM_DRIVER_CALL(free_pinned, cuMemFreeHost, void*);
VERBATIM_DRIVER_CALL(register_host, cuMemHostRegister_v2, void*, std::size_t, unsigned);
VERBATIM_DRIVER_CALL(unregister_host, cuMemHostUnregister, void*);
VERBATIM_DRIVER_CALL(device_address_of_host, cuMemHostGetDevicePointer_v2, Address*, void*, unsigned);
VERBATIM_DRIVER_CALL(copy, cuMemcpyAsync, Address, Address, std::size_t, Stream);

VERBATIM_DRIVER_CALL(ipc_handle, cuIpcGetMemHandle, IpcHandle*, Address);
VERBATIM_DRIVER_CALL(ipc_open, cuIpcOpenMemHandle_v2, Address*, IpcHandle, unsigned);
VERBATIM_DRIVER_CALL(ipc_close, cuIpcCloseMemHandle, Address);
VERBATIM_DRIVER_CALL(handle_of_range, cuMemGetHandleForAddressRange, void*, Address, std::size_t, unsigned,
                     unsigned long long);
VERBATIM_DRIVER_CALL(flush_rdma_writes, cuFlushGPUDirectRDMAWrites, unsigned, unsigned);

VERBATIM_DRIVER_CALL(create_stream, cuStreamCreateWithPriority, Stream*, unsigned, int);
VERBATIM_DRIVER_CALL(context_of_stream, cuStreamGetCtx, Stream, Context*);
VERBATIM_DRIVER_CALL(query_stream, cuStreamQuery, Stream);
VERBATIM_DRIVER_CALL(wait_for_stream, cuStreamSynchronize, Stream);
VERBATIM_DRIVER_CALL(stream_write, cuStreamWriteValue32_v2, Stream, Address, std::uint32_t, unsigned);
VERBATIM_DRIVER_CALL(stream_wait, cuStreamWaitValue32_v2, Stream, Address, std::uint32_t, unsigned);
VERBATIM_DRIVER_CALL(create_event, cuEventCreate, Event*, unsigned);
VERBATIM_DRIVER_CALL(record_event, cuEventRecord, Event, Stream);
VERBATIM_DRIVER_CALL(wait_for_event, cuEventSynchronize, Event);

VERBATIM_DRIVER_CALL(load_module, cuModuleLoad, Module*, const char*);
VERBATIM_DRIVER_CALL(find_kernel, cuModuleGetFunction, Kernel*, Module, const char*);
VERBATIM_DRIVER_CALL(launch, cuLaunchKernel, Kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                     unsigned, Stream, void**, void**);

}  // namespace driver

}  // namespace verbatim::cuda
