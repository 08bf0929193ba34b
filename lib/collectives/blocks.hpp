#pragma once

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
  Blocks(const datatype::Buffer& first, std::ptrdiff_t stride) : first_(first), stride_(stride), is_regular_(true) {}
  explicit Blocks(std::vector<datatype::Buffer> listed) : listed_(std::move(listed)) {}

  /// Consecutive pieces of a contiguous buffer.
  static Blocks packed(const datatype::Buffer& whole, std::size_t block_size) {
    return {whole.slice(0, block_size), static_cast<std::ptrdiff_t>(block_size)};
  }

  bool is_regular() const { return is_regular_; }

  datatype::Buffer operator[](int rank) const {
    if (!is_regular_) return listed_[rank];
    return {first_.base() + static_cast<std::uintptr_t>(rank * stride_), first_.layout(), first_.offset(),
            first_.size()};
  }

 private:
  datatype::Buffer first_;
  std::ptrdiff_t stride_ = 0;
  bool is_regular_ = false;
  std::vector<datatype::Buffer> listed_;
};

}  // namespace verbatim::collectives
