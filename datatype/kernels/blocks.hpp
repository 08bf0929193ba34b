// Kernels for blocks that are too long, or too unequal, for a program.
#pragma once

#include <cstddef>
#include <span>

#include "datatype/kernels/places.hpp"
#include "datatype/layout.hpp"

namespace verbatim::datatype {

/// For blocks of one width, which is the kernel's shape. It must be above `widest_programmed_block`.
Kernel<std::size_t> block_kernel(std::size_t width, InstructionSet instructions);
inline constexpr std::size_t widest_programmed_block = 32;

/// For a list of blocks of any widths.
Kernel<std::span<const Piece>> block_list_kernel(InstructionSet instructions);

}  // namespace verbatim::datatype
