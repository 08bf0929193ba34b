#pragma once

#include <array>

#include "datatype/range.hpp"
#include "lib/cuda/driver.hpp"

namespace verbatim::cuda {

/// What the driver knows of an address. A driver that has not been started knows nothing.
struct Pointer {
  explicit Pointer(std::uintptr_t address) {
    std::array names{memory_type, is_managed, synchronises_copies, context_of_pointer, device_ordinal};
    std::array<void*, names.size()> values{&type, &managed, &synchronises, &context, &ordinal};
    driver::pointer_attributes.attempt(names.size(), names.data(), values.data(), address);
  }
  bool is_on_device() const { return type == device_memory_type || managed; }

  unsigned type = 0;
  unsigned managed = 0;
  unsigned synchronises = 0;
  Context context = nullptr;
  int ordinal = 0;
};

}  // namespace verbatim::cuda
