#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "datatype/buffer.hpp"

namespace verbatim::collectives {

/// One buffer for each rank.
class Blocks {
 public:
  Blocks() = default;
  /// Blocks of one shape, `stride` bytes apart. All ranks then know that all blocks have one size.
  Blocks(const datatype::Buffer& first, std::ptrdiff_t stride)
      : first_(first), stride_(stride), is_strided_(true), is_regular_(true) {}
  explicit Blocks(std::vector<datatype::Buffer> listed, bool have_one_size = false)
      : is_regular_(have_one_size), listed_(std::move(listed)) {}

  /// Consecutive pieces of a contiguous buffer.
  static Blocks packed(const datatype::Buffer& whole, std::size_t block_size) {
    return {whole.slice(0, block_size), static_cast<std::ptrdiff_t>(block_size)};
  }

  bool is_regular() const { return is_regular_; }
  /// Whether each block's bytes follow those of the last, on the host.
  bool is_packed() const { return is_strided_ && first_.is_host_array() && std::cmp_equal(stride_, first_.size()); }
  bool is_on_device() const {
    return first_.is_on_device() || std::ranges::any_of(listed_, &datatype::Buffer::is_on_device);
  }
  std::size_t total(int ranks) const {
    if (is_strided_) return first_.size() * ranks;
    std::size_t bytes = 0;
    for (const datatype::Buffer& block : listed_) bytes += block.size();
    return bytes;
  }

  datatype::Buffer operator[](int rank) const {
    if (!is_strided_) return listed_[rank];
    return first_.moved_to(first_.base() + static_cast<std::uintptr_t>(rank * stride_), first_.kind());
  }

 private:
  datatype::Buffer first_;
  std::ptrdiff_t stride_ = 0;
  bool is_strided_ = false;
  bool is_regular_ = false;
  std::vector<datatype::Buffer> listed_;
};

/// As much of `size` bytes from `at` as the buffer has.
inline datatype::Buffer piece_of(const datatype::Buffer& buffer, std::size_t at, std::size_t size) {
  at = std::min(at, buffer.size());
  return buffer.slice(at, std::min(size, buffer.size() - at));
}

}  // namespace verbatim::collectives
