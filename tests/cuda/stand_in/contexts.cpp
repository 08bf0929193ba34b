// Devices, contexts, errors, and what tests ask of the stand-in itself.
#include "tests/cuda/stand_in/model.hpp"

namespace verbatim::stand_in {
namespace {

/// These have no destructors, since a program's static objects call the driver after its thread's are gone.
thread_local std::array<Context*, 16> context_stack;
thread_local std::size_t context_depth = 0;

Context& context_of(cuda::Context handle) {
  for (Context& context : driver().contexts) {
    if (static_cast<void*>(&context) == handle) return context;
  }
  throw Error{invalid_context};
}

cuda::Context handle_of(Context& context) { return reinterpret_cast<cuda::Context>(&context); }

}  // namespace

Driver& driver() {
  static Driver& only = *new Driver;
  return only;
}

Context& current_context() {
  require(context_depth > 0, invalid_context);
  return *context_stack[context_depth - 1];
}

void begin_call(std::string_view name) {
  const Locked lock(driver().mutex);
  require(driver().is_initialised || name == "cuInit" || name == "cuGetErrorName", not_initialised);
  ++driver().calls[std::string(name)];
  const auto failing = driver().calls_until_failure.find(name);
  if (failing == driver().calls_until_failure.end()) return;
  failing->second -= failing->second >= 0;
  require(failing->second >= 0, name.find("Alloc") != std::string_view::npos ? out_of_memory : illegal_address);
}

/// How often a function has been called, or for "imports", how many allocations of other processes are mapped.
extern "C" [[gnu::visibility("default")]] long stand_in_count(const char* name) {
  const Locked lock(driver().mutex);
  if (std::string_view(name) != "imports") return driver().calls[name];
  return std::ranges::count_if(driver().allocations,
                               [](const auto& entry) { return entry.second.kind == Allocation::imported; });
}

/// The function fails from now on, once so many more calls have passed. A negative number mends it.
extern "C" [[gnu::visibility("default")]] void stand_in_fail(const char* name, long calls) {
  const Locked lock(driver().mutex);
  driver().calls_until_failure.erase(name);
  if (calls >= 0) driver().calls_until_failure[name] = calls;
}

STAND_IN_CALL(cuInit, (unsigned flags), {
  require(flags == 0, invalid_value);
  const Locked lock(driver().mutex);
  driver().is_initialised = true;
})

STAND_IN_CALL(cuGetErrorName, (cuda::Result error, const char** name), {
  static const auto& names = *new std::map<unsigned, const char*>{{invalid_value, "CUDA_ERROR_INVALID_VALUE"},
                                                                  {out_of_memory, "CUDA_ERROR_OUT_OF_MEMORY"},
                                                                  {invalid_context, "CUDA_ERROR_INVALID_CONTEXT"},
                                                                  {invalid_handle, "CUDA_ERROR_INVALID_HANDLE"},
                                                                  {illegal_address, "CUDA_ERROR_ILLEGAL_ADDRESS"}};
  *name = names.contains(error) ? names.at(error) : nullptr;
  require(*name, invalid_value);
})

STAND_IN_CALL(cuDeviceGetCount, (int* count), { *count = static_cast<int>(driver().contexts.size()); })
STAND_IN_CALL(cuDeviceGet, (int* device, int ordinal), {
  require(ordinal >= 0 && ordinal < std::ssize(driver().contexts), invalid_device);
  *device = ordinal;
})
STAND_IN_CALL(cuDeviceGetAttribute, (int* value, unsigned attribute, int /*device*/), {
  require(attribute == cuda::multiprocessor_count || attribute == cuda::rdma_writes_ordering, not_supported);
  *value = attribute == cuda::multiprocessor_count ? 1 : 0;
})
STAND_IN_CALL(cuDevicePrimaryCtxRetain, (cuda::Context * context, int device),
              { *context = handle_of(driver().contexts.at(device)); })

STAND_IN_CALL(cuCtxGetCurrent, (cuda::Context * context),
              { *context = context_depth == 0 ? nullptr : handle_of(current_context()); })
STAND_IN_CALL(cuCtxGetDevice, (int* device), { *device = current_context().ordinal; })
STAND_IN_CALL(cuCtxSynchronize, (), { current_context().synchronise(); })
STAND_IN_CALL(cuCtxGetId, (cuda::Context context, unsigned long long* id),
              { *id = 1 + (context ? context_of(context) : current_context()).ordinal; })
STAND_IN_CALL(cuCtxPushCurrent_v2, (cuda::Context context),
              { context_stack.at(context_depth++) = &context_of(context); })
STAND_IN_CALL(cuCtxPopCurrent_v2, (cuda::Context * context), {
  *context = handle_of(current_context());
  --context_depth;
})
STAND_IN_CALL(cuCtxGetStreamPriorityRange, (int* least, int* greatest), {
  current_context();
  *least = 0;
  *greatest = -5;
})
STAND_IN_CALL(cuStreamGetCtx, (cuda::Stream stream, cuda::Context* context),
              { *context = handle_of(stream_of(stream).context); })
STAND_IN_CALL(cuFlushGPUDirectRDMAWrites, (unsigned target, unsigned scope), {
  current_context();
  require(target == 0 && scope == cuda::flush_to_owner, invalid_value);
})

}  // namespace verbatim::stand_in
