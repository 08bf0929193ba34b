// The part of `Memory` that lets other processes and adapters reach a device's memory.
#include <bit>

#include "lib/cuda/memory.hpp"

namespace verbatim::cuda {

/// Only cuMemAlloc's memory qualifies. The pages of managed, pooled and virtual memory come and go under its addresses.
std::optional<datatype::Allocation> Memory::allocation_of(Range range) {
  datatype::Allocation allocation;
  unsigned is_plain = 0;
  std::array names{range_start, range_size, buffer_id, is_ipc_capable};
  std::array<void*, names.size()> values{&allocation.range.address, &allocation.range.length, &allocation.id,
                                         &is_plain};
  driver::pointer_attributes.attempt(names.size(), names.data(), values.data(), range.address);
  if (!is_plain || !contains(allocation.range, range)) return std::nullopt;
  return allocation;
}

datatype::SharedAllocation Memory::share(const datatype::Allocation& allocation) {
  if (!allows_ipc) return {};
  const Use in_use(device_of(allocation.range.address));
  IpcHandle handle{};
  if (driver::ipc_handle.attempt(&handle, allocation.range.address) != success) return {};
  return {allocation, handle.words};
}

class Memory::Import final : public datatype::DeviceMapping {
 public:
  Import(Imported& imported, std::uintptr_t owners_address) : imported_(imported) {
    shift_ = imported.range.address - owners_address;
    ++imported.users;
  }
  ~Import() override {
    const std::scoped_lock lock(memory().mutex_);
    const std::uintptr_t address = imported_.range.address;
    memory().free_when_safe(*imported_.device, [address] { driver::ipc_close.attempt(address); });
    if (--imported_.users == 0) memory().imports_.erase(address);
  }

 private:
  Imported& imported_;
};

std::unique_ptr<datatype::DeviceMapping> Memory::map(const datatype::SharedAllocation& shared, std::uintptr_t beside) {
  const std::scoped_lock lock(mutex_);
  // While mappings cannot be closed, they must not pile up.
  constexpr std::size_t most_postponed = 64;
  if (!allows_ipc || postponed_frees_.size() >= most_postponed) return nullptr;
  try {
    Device* device = device_beside(beside);
    if (!device) return nullptr;
    const Use in_use(*device);
    Address address = 0;
    driver::ipc_open(&address, {shared.handle}, ipc_enables_peer_access);
    const Range range{address, shared.allocation.range.length};
    Imported& imported = imports_[address];
    imported = {range, device, imported.users};
    return std::make_unique<Import>(imported, shared.allocation.range.address);
  } catch (const datatype::DeviceError&) {
    // The two GPUs may not reach each other, or the ranks may be in containers that hide each other's.
    return nullptr;
  }
}

const Memory::Imported* Memory::find_import(std::uintptr_t address) const {
  const auto after = imports_.upper_bound(address);
  if (after == imports_.begin()) return nullptr;
  const Imported& imported = std::prev(after)->second;
  return address < end_of(imported.range) ? &imported : nullptr;
}

int Memory::open_dma_buf(Range pages) {
  // An allocation may begin in the middle of a page, but the page is then the same context's.
  const std::uintptr_t inside =
      kind_of(pages.address) == datatype::MemoryKind::device ? pages.address : end_of(pages) - 1;
  if (kind_of(inside) != datatype::MemoryKind::device) return -1;
  const Use in_use(device_of(inside));
  int descriptor = -1;
  return driver::handle_of_range.attempt(&descriptor, pages.address, pages.length, dma_buf_handle, 0) == success
             ? descriptor
             : -1;
}

}  // namespace verbatim::cuda
