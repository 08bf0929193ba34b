// Finds out which of the program's buffers are on a GPU, and turns the GPU's failures into MPI errors.
#pragma once

#include "datatype/device_memory.hpp"
#include "lib/cuda/detection.hpp"
#include "lib/objects/error.hpp"

namespace verbatim::objects {

/// For an action that has involved no other rank if the GPU fails.
decltype(auto) with_device(const auto& action) {
  try {
    return action();
  } catch (const datatype::DeviceError& error) {
    fail(MPI_ERR_OTHER, error.what());
  }
}

[[noreturn, gnu::cold]] void fail_on_device();

/// These take its parts, since a reference would keep every caller's buffer out of registers.
[[gnu::cold]] datatype::MemoryKind kind_of_argument(std::uintptr_t base, const datatype::Layout* layout,
                                                    std::size_t size);
[[gnu::cold]] datatype::MemoryKind kind_of_known(std::uintptr_t base, const datatype::Layout* layout, std::size_t size);

/// Gives its kind to a buffer that the program has just named. Throws if it is on a GPU that cannot be used.
[[gnu::always_inline]] inline datatype::Buffer located_argument(const datatype::Buffer& buffer) {
  if (cuda::sign_of_driver() == 0) [[likely]]
    return buffer;
  return buffer.moved_to(buffer.base(), kind_of_argument(buffer.base(), buffer.layout(), buffer.size()));
}

/// Gives its kind to scratch memory, or to a part of such a buffer.
[[gnu::always_inline]] inline datatype::Buffer located(const datatype::Buffer& buffer) {
  if (!cuda::is_in_use()) [[likely]]
    return buffer;
  return buffer.moved_to(buffer.base(), kind_of_known(buffer.base(), buffer.layout(), buffer.size()));
}

}  // namespace verbatim::objects
