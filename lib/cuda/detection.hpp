// Tells whether the program has loaded CUDA's driver, at next to no cost to one that has not.
//
// A program may load the driver at any time, and asking the loader takes as long as a whole send. But the loader
// appends each new library to its list. So Verbatim keeps an empty library of its own, the bookmark, at the end of that
// list, and looks for the driver only when something has come after it.
#pragma once

#include <link.h>

#include <cstdint>
#include <filesystem>

#include "datatype/device_memory.hpp"

namespace verbatim::cuda {

[[gnu::visibility("hidden")]] extern const link_map* bookmark;

// These three need the rank's lock.

/// 0 if the driver is surely not loaded. Otherwise it is an address, and so more than the size of any element.
[[gnu::always_inline]] inline std::uintptr_t sign_of_driver() {
  return reinterpret_cast<std::uintptr_t>(bookmark->l_next);
}
bool is_driver_loaded();
/// Loads it if the host has it.
bool load_driver();

/// Whether the driver is loaded, or the host has a GPU for which it may be later.
bool may_come_into_use();
/// Whether `is_driver_loaded` has ever said so. Until then no buffer is on a device.
inline bool is_in_use() { return datatype::installed_device_memory.load(std::memory_order_relaxed) != nullptr; }

/// One of the files that are installed in lib/verbatim/.
std::filesystem::path installed_file(const char* name);

}  // namespace verbatim::cuda
