#include "lib/system/mapping.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "lib/system/errors.hpp"

namespace verbatim::system {

std::size_t page_size() {
  static const auto size = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  return size;
}

Mapping Mapping::shared(int descriptor, std::size_t offset, std::size_t size) {
  return {MAP_SHARED, descriptor, offset, size};
}

Mapping Mapping::anonymous(std::size_t size) { return {MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0, size}; }

Mapping::Mapping(int flags, int descriptor, std::size_t offset, std::size_t size) : size_(size) {
  if (size == 0) return;
  void* address = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, descriptor, static_cast<off_t>(offset));
  if (address == MAP_FAILED) throw_errno("cannot map " + std::to_string(size) + " bytes");
  data_ = static_cast<std::byte*>(address);
}

void Mapping::overlay(std::byte* at, int descriptor, std::size_t size) {
  if (::mmap(at, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) == MAP_FAILED)
    throw_errno("cannot map " + std::to_string(size) + " bytes");
}

Mapping::~Mapping() {
  if (data_ != nullptr) ::munmap(data_, size_);
}

}  // namespace verbatim::system
