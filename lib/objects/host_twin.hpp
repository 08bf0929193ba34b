// For what only the processor can do to a buffer, such as converting its numbers, one on a GPU has a twin on the host.
#pragma once

#include <memory>

#include "lib/objects/device_buffers.hpp"

namespace verbatim::objects {

class HostTwin {
 public:
  explicit HostTwin(const datatype::Buffer& buffer) : original_(buffer), twin_(buffer) {
    if (!buffer.is_on_device()) return;
    const datatype::Range range = buffer.footprint();
    memory_ = with_memory_for("a copy on the host",
                              [&] { return std::make_unique_for_overwrite<std::byte[]>(range.length); });
    twin_ = buffer.moved_to(buffer.base() - range.address + reinterpret_cast<std::uintptr_t>(memory_.get()),
                            datatype::MemoryKind::host);
  }

  std::byte* data() const { return twin_.data(); }
  std::uintptr_t address_for(const void* original) const {
    return reinterpret_cast<std::uintptr_t>(original) + twin_.base() - original_.base();
  }
  void fetch() const {
    if (memory_) with_device([&] { datatype::copy(original_, twin_); });
  }
  void store() const {
    if (memory_) with_device([&] { datatype::copy(twin_, original_); });
  }

 private:
  datatype::Buffer original_;
  datatype::Buffer twin_;
  std::unique_ptr<std::byte[]> memory_;
};

}  // namespace verbatim::objects
