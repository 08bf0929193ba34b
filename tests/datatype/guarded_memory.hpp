#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <new>
#include <span>

namespace verbatim::tests {

enum class Edge { lower, upper };

/// Memory between two pages that fault when touched.
class GuardedMemory {
 public:
  explicit GuardedMemory(std::size_t capacity) : size_((capacity / page_ + 1) * page_) {
    void* mapping = mmap(nullptr, size_ + 2 * page_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();
    start_ = static_cast<std::byte*>(mapping) + page_;
    if (mprotect(start_, size_, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory() { munmap(start_ - page_, size_ + 2 * page_); }

  /// `size` bytes that touch the guard page at one edge.
  std::span<std::byte> against(Edge edge, std::size_t size) const {
    return {edge == Edge::lower ? start_ : start_ + size_ - size, size};
  }

 private:
  std::size_t page_ = sysconf(_SC_PAGESIZE);
  std::size_t size_;
  std::byte* start_ = nullptr;
};

}  // namespace verbatim::tests
