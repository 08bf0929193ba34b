#include "lib/transport/verbs/gpu_registrations.hpp"

#include <algorithm>

#include "lib/system/descriptor.hpp"

namespace verbatim::transport::verbs {

Owned<ibv_mr> register_gpu_memory(const Device& device, Range range) {
  unsigned access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
  if (device.limits().has_atomics) access |= IBV_ACCESS_REMOTE_ATOMIC;
  const Range pages = rounded_out(range, system::page_size());
  if (const system::Descriptor buffer{datatype::device_memory().open_dma_buf(pages)}) {
    Owned<ibv_mr> region(ibv_reg_dmabuf_mr(device.domain(), range.address - pages.address, range.length, range.address,
                                           buffer.get(), static_cast<int>(access)));
    if (region) return region;
  }
  return device.try_register(range, access);
}

bool GpuRegistrations::drop_idle(auto is_unwanted) {
  bool has_freed = false;
  entries_.remove_if([&](const Entry& entry) {
    const bool goes = entry.users == 0 && is_unwanted(entry);
    has_freed |= goes && entry.region;
    return goes;
  });
  return has_freed;
}

ibv_mr* GpuRegistrations::acquire(Range range) {
  datatype::DeviceMemory& gpus = datatype::device_memory();
  const std::optional<datatype::Allocation> allocation = gpus.allocation_of(range);
  if (!allocation) return nullptr;
  auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.allocation.id == allocation->id && contains(entry.range, range);
  });
  if (found == entries_.end()) {
    // A registration keeps freed memory from being used again.
    constexpr std::size_t most_idle = 256;
    std::size_t kept = 0;
    drop_idle([&](const Entry& entry) { return !gpus.is_alive(entry.allocation) || ++kept > most_idle; });
    // The slices of one array then share a few registrations.
    constexpr std::size_t unit = 2 << 20;
    const Range wide = rounded_out(range, unit);
    const std::uintptr_t start = std::max(wide.address, allocation->range.address);
    range = {start, std::min(end_of(wide), end_of(allocation->range)) - start};
    Owned<ibv_mr> region = register_gpu_memory(device_, range);
    // The part of a GPU's memory that the bus can see may be small.
    if (!region && drop_idle([](const Entry& entry) { return entry.region != nullptr; }))
      region = register_gpu_memory(device_, range);
    found = entries_.insert(entries_.begin(), {*allocation, range, std::move(region)});
  }
  entries_.splice(entries_.begin(), entries_, found);
  found->users += found->region != nullptr;
  return found->region.get();
}

bool GpuRegistrations::release(const void* region) {
  if (region == nullptr) return false;
  const auto found =
      std::ranges::find(entries_, region, [](const Entry& entry) -> const void* { return entry.region.get(); });
  if (found != entries_.end()) --found->users;
  return found != entries_.end();
}

}  // namespace verbatim::transport::verbs
