// Each allocation is a file in memory that is mapped twice: at its device address, without access, and for copies.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "tests/cuda/stand_in/model.hpp"

namespace verbatim::stand_in {
namespace {

constexpr std::size_t page = 4096;
constexpr int read_and_write = PROT_READ | PROT_WRITE;

/// -1 on a processor without protection keys, which the calls take as none.
int protection_key() {
  static const int key = pkey_alloc(0, PKEY_DISABLE_ACCESS);
  return key;
}

void protect(Address address, const Allocation& allocation) {
  if (allocation.kind == Allocation::managed) return;
  pkey_mprotect(reinterpret_cast<void*>(address), allocation.size,
                allocation.context->running_kernels > 0 ? read_and_write : PROT_NONE, protection_key());
}

Address add_allocation(Allocation::Kind kind, int file, std::size_t size) {
  static unsigned long long last_id = 0;
  const auto map = [&] { return static_cast<std::byte*>(mmap(nullptr, size, read_and_write, MAP_SHARED, file, 0)); };
  const Locked lock(driver().mutex);
  const auto address = reinterpret_cast<Address>(map());
  protect(address, driver().allocations[address] = {kind, &current_context(), size, map(), file, ++last_id});
  return address;
}

Address allocate(Allocation::Kind kind, std::size_t size) {
  require(size > 0, invalid_value);
  if (kind != Allocation::pooled) current_context().synchronise();
  const int file = memfd_create("stand-in", MFD_CLOEXEC);
  require(ftruncate(file, static_cast<off_t>(size)) == 0, out_of_memory);
  // New memory holds rubbish.
  const Address address = add_allocation(kind, file, size);
  const Locked lock(driver().mutex);
  std::memset(driver().allocations[address].bytes, 0xa5, std::min(size, page));
  return address;
}

void release(Address address, bool is_imported) {
  current_context().synchronise();
  const Locked lock(driver().mutex);
  const auto found = driver().allocations.find(address);
  require(found != driver().allocations.end() && (found->second.kind == Allocation::imported) == is_imported,
          invalid_value);
  Allocation& allocation = found->second;
  if (--allocation.opens > 0) return;
  munmap(reinterpret_cast<void*>(address), allocation.size);
  munmap(allocation.bytes, allocation.size);
  close(allocation.file);
  driver().allocations.erase(found);
}

Allocation& allocation_at(Address address) {
  const auto found = find_allocation(address);
  require(found != driver().allocations.end(), invalid_value);
  return found->second;
}

int open_again(std::uint64_t process, std::uint64_t file) {
  return open(("/proc/" + std::to_string(process) + "/fd/" + std::to_string(file)).c_str(), O_RDWR | O_CLOEXEC);
}

std::uint64_t inode_of(int file) {
  struct stat status{};
  return fstat(file, &status) == 0 ? status.st_ino : 0;
}

enum HandleWord { owner, owners_file, inode, owners_address, length };

void write_attribute(cuda::PointerAttribute name, void* value, Address address) {
  const auto found = find_allocation(address);
  const Allocation* on_device = found == driver().allocations.end() ? nullptr : &found->second;
  const auto write = [&](auto result) { std::memcpy(value, &result, sizeof(decltype(result))); };
  constexpr unsigned host_memory_type = 1;
  switch (name) {
    case cuda::memory_type:
      return write(on_device ? cuda::device_memory_type : is_pinned(address, 1) ? host_memory_type : 0);
    case cuda::context_of_pointer:
      return write(
          reinterpret_cast<Address>(on_device && on_device->kind != Allocation::pooled ? on_device->context : nullptr));
    case cuda::device_ordinal: return write(on_device ? on_device->context->ordinal : -2);
    case cuda::is_managed: return write(unsigned{on_device && on_device->kind == Allocation::managed});
    case cuda::is_ipc_capable: return write(unsigned{on_device && on_device->kind == Allocation::plain});
    case cuda::synchronises_copies: return write(unsigned{on_device && on_device->synchronises});
    case cuda::buffer_id: return write(on_device ? on_device->id : 0);
    case cuda::range_start: return write(on_device ? found->first : 0);
    case cuda::range_size: return write(on_device ? on_device->size : 0);
  }
  throw Error{invalid_value};
}

void unpin(void* start) {
  current_context().synchronise();
  const Locked lock(driver().mutex);
  require(driver().pinned.erase(reinterpret_cast<Address>(start)) == 1, not_registered);
}

}  // namespace

std::map<Address, Allocation>::iterator find_allocation(Address address) {
  auto& all = driver().allocations;
  auto after = all.upper_bound(address);
  return after != all.begin() && address - std::prev(after)->first < std::prev(after)->second.size ? --after
                                                                                                   : all.end();
}

bool is_pinned(Address address, std::size_t size) {
  const auto after = driver().pinned.upper_bound(address);
  return after != driver().pinned.begin() && address + size <= std::prev(after)->first + std::prev(after)->second;
}

void with_memory_open(Context& context, const std::function<void()>& kernel) {
  const auto add = [&](int kernels) {
    const Locked lock(driver().mutex);
    context.running_kernels += kernels;
    for (const auto& [address, allocation] : driver().allocations) {
      if (allocation.context == &context && context.running_kernels == std::max(kernels, 0))
        protect(address, allocation);
    }
    if (protection_key() >= 0) pkey_set(protection_key(), kernels > 0 ? 0 : PKEY_DISABLE_ACCESS);
  };
  add(1);
  kernel();
  add(-1);
}

STAND_IN_CALL(cuMemAlloc_v2, (Address * address, std::size_t size), { *address = allocate(Allocation::plain, size); })
STAND_IN_CALL(cuMemAllocManaged, (Address * address, std::size_t size, unsigned /*flags*/),
              { *address = allocate(Allocation::managed, size); })
STAND_IN_CALL(cuMemAllocAsync, (Address * address, std::size_t size, cuda::Stream /*stream*/),
              { *address = allocate(Allocation::pooled, size); })
STAND_IN_CALL(cuMemFree_v2, (Address address), { release(address, false); })

STAND_IN_CALL(cuPointerGetAttributes, (unsigned count, cuda::PointerAttribute* names, void** values, Address address), {
  const Locked lock(driver().mutex);
  for (unsigned index = 0; index < count; ++index) write_attribute(names[index], values[index], address);
})
STAND_IN_CALL(cuPointerSetAttribute, (const void* value, cuda::PointerAttribute name, Address address), {
  // It waits for the synchronous copies, which are on the default stream.
  std::unique_lock lock(driver().mutex);
  Context& context = *allocation_at(address).context;
  lock.unlock();
  context.default_stream.finish();
  lock.lock();
  require(name == cuda::synchronises_copies, invalid_value);
  require(allocation_at(address).kind != Allocation::pooled, not_supported);
  allocation_at(address).synchronises = *static_cast<const unsigned*>(value) != 0;
})

// Pinned memory

STAND_IN_CALL(cuMemHostAlloc, (void** start, std::size_t size, unsigned /*flags*/), {
  current_context().synchronise();
  *start = mmap(nullptr, size, read_and_write, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(*start != MAP_FAILED, out_of_memory);
  const Locked lock(driver().mutex);
  driver().pinned[reinterpret_cast<Address>(*start)] = size;
})
STAND_IN_CALL(cuMemFreeHost, (void* start), {
  const std::size_t size = (Locked(driver().mutex), driver().pinned[reinterpret_cast<Address>(start)]);
  unpin(start);
  munmap(start, size);
})
STAND_IN_CALL(cuMemHostRegister_v2, (void* start, std::size_t size, unsigned flags), {
  current_context().synchronise();
  const Locked lock(driver().mutex);
  const auto address = reinterpret_cast<Address>(start);
  require(size > 0 && find_allocation(address) == driver().allocations.end(), invalid_value);
  for (const auto& [other, length] : driver().pinned)
    require((other + length - 1) / page < address / page || (address + size - 1) / page < other / page,
            already_registered);
  driver().pinned[address] = size;
  if (flags & cuda::host_io_memory) ++driver().calls["io registrations"];
})
STAND_IN_CALL(cuMemHostUnregister, (void* start), { unpin(start); })
STAND_IN_CALL(cuMemHostGetDevicePointer_v2, (Address * address, void* host, unsigned flags), {
  current_context();
  const Locked lock(driver().mutex);
  require(flags == 0 && is_pinned(*address = reinterpret_cast<Address>(host), 1), invalid_value);
})

// Sharing

STAND_IN_CALL(cuIpcGetMemHandle, (cuda::IpcHandle * handle, Address address), {
  const Locked lock(driver().mutex);
  const Allocation& allocation = allocation_at(address);
  require(allocation.kind == Allocation::plain && driver().allocations.contains(address), invalid_value);
  require(allocation.context == &current_context(), invalid_context);
  handle->words = {static_cast<std::uint64_t>(getpid()), static_cast<std::uint64_t>(allocation.file),
                   inode_of(allocation.file), address, allocation.size};
})
STAND_IN_CALL(cuIpcOpenMemHandle_v2, (Address * address, cuda::IpcHandle handle, unsigned flags), {
  const Locked lock(driver().mutex);
  const auto& words = handle.words;
  require(flags == cuda::ipc_enables_peer_access, invalid_value);
  require(words[owner] != static_cast<std::uint64_t>(getpid()), invalid_context);
  for (auto& [known, allocation] : driver().allocations) {
    if (allocation.handle[owner] != words[owner] || allocation.handle[owners_address] != words[owners_address])
      continue;
    if (allocation.context != &current_context()) continue;
    require(allocation.handle == words, already_mapped);
    ++allocation.opens;
    *address = known;
    return;
  }
  const int file = open_again(words[owner], words[owners_file]);
  if (inode_of(file) != words[inode]) {
    close(file);
    throw Error{invalid_value};
  }
  Allocation& allocation = driver().allocations[*address = add_allocation(Allocation::imported, file, words[length])];
  allocation.opens = 1;
  allocation.handle = words;
})
STAND_IN_CALL(cuIpcCloseMemHandle, (Address address), { release(address, true); })

// The descriptor's position says where the pages begin in its file.
STAND_IN_CALL(cuMemGetHandleForAddressRange,
              (void* handle, Address address, std::size_t size, unsigned type, unsigned long long flags), {
                current_context();
                const Locked lock(driver().mutex);
                const Allocation& allocation = allocation_at(address);
                const std::size_t offset = address - find_allocation(address)->first;
                require(type == cuda::dma_buf_handle && flags == 0 && (address | size) % page == 0 &&
                            offset + size < allocation.size + page,
                        invalid_value);
                require(allocation.kind == Allocation::plain, not_supported);
                const int file = *static_cast<int*>(handle) = open_again(getpid(), allocation.file);
                lseek(file, static_cast<off_t>(offset), SEEK_SET);
              })

}  // namespace verbatim::stand_in
