// The kernel for layouts that walk memory crosswise, as a transpose does.
#pragma once

#include <cstddef>

#include "datatype/kernels/places.hpp"

namespace verbatim::datatype {

/// Columns that lie side by side in memory, but one after the other in the packed stream. The kernel's places are
/// the cells of the first column.
struct Columns {
  /// The bytes in one cell.
  std::size_t width;
  std::size_t count;
  /// From one column to the next, in memory and in the packed stream.
  std::size_t spacing;
  std::size_t pitch;
};

/// Columns further apart than this share too little of a cache line to gain from being copied together.
inline constexpr std::size_t widest_column_spacing = cache_line / 2;

Kernel<Columns> tile_kernel(std::size_t width, std::size_t spacing);

}  // namespace verbatim::datatype
