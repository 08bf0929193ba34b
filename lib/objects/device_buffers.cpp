#include "lib/objects/device_buffers.hpp"

#include "lib/cuda/memory.hpp"

namespace verbatim::objects {

using datatype::MemoryKind;

void fail_on_device() { fail(MPI_ERR_OTHER, datatype::device_memory().last_failure()); }

MemoryKind kind_of_known(std::uintptr_t base, const datatype::Layout* layout, std::size_t size) {
  return size == 0 ? MemoryKind::host : cuda::Memory::kind_of(datatype::Buffer(base, layout, 0, size).some_address());
}

MemoryKind kind_of_argument(std::uintptr_t base, const datatype::Layout* layout, std::size_t size) {
  if (size == 0 || !cuda::is_driver_loaded()) return MemoryKind::host;
  const datatype::Buffer buffer(base, layout, 0, size, kind_of_known(base, layout, size));
  // A type of absolute addresses can name several arrays.
  if (base == 0 && layout && cuda::Memory::kind_of(end_of(buffer.footprint()) - 1) != buffer.kind())
    fail(MPI_ERR_BUFFER, "a datatype names both host and GPU memory; use a call for each");
  if (buffer.is_on_device()) with_device([&] { cuda::memory().prepare(buffer); });
  return buffer.kind();
}

}  // namespace verbatim::objects
