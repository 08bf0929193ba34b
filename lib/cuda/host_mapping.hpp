// Lets kernels reach memory that the driver did not allocate: a window's, or an adapter's queues and doorbells.
#pragma once

#include "lib/cuda/device.hpp"

namespace verbatim::cuda {

/// The block's buffer has the address that kernels use. The device is in use. With `is_io`, the range is a register.
Block map_host_memory(Device& device, Range range, bool is_io = false);

}  // namespace verbatim::cuda
