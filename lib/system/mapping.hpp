#pragma once

#include <cstddef>
#include <utility>

namespace verbatim::system {

std::size_t page_size();

/// Owns readable and writable pages. Failures are thrown as `std::system_error`.
class Mapping {
 public:
  static Mapping shared(int descriptor, std::size_t offset, std::size_t size);
  /// Private zeroed pages, which take memory only once they are touched.
  static Mapping anonymous(std::size_t size);
  /// Puts the start of a file at an address inside this mapping, in place of the pages there.
  void overlay(std::byte* at, int descriptor, std::size_t size);

  Mapping() = default;
  Mapping(Mapping&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Mapping& operator=(Mapping&& other) noexcept {
    Mapping taken(std::move(other));
    std::swap(data_, taken.data_);
    std::swap(size_, taken.size_);
    return *this;
  }
  ~Mapping();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }

 private:
  Mapping(int flags, int descriptor, std::size_t offset, std::size_t size);

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace verbatim::system
