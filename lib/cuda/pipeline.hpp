// Copies between a device and the host, through two pinned segments: the GPU fills or empties one while the processor
// works on the other.
#pragma once

#include "datatype/device_memory.hpp"
#include "lib/cuda/device.hpp"

namespace verbatim::cuda {

// These two are for a device that is in use, and buffers of one size. They return when the copy has ended.
void download(Device& device, const Buffer& from, const Buffer& host);
void upload(Device& device, const Buffer& host, const Buffer& to);

std::unique_ptr<datatype::DevicePipeline> make_pipeline(const Buffer& buffer);

}  // namespace verbatim::cuda
