#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "datatype/kernels/places.hpp"
#include "datatype/layout.hpp"
#include "datatype/normal_form.hpp"

namespace verbatim::datatype {

/// Copies a shape of many small fields 64 bytes at a time, with AVX-512: a masked load, one permutation and a masked
/// store. The masks keep it from touching any gap.
struct Sieve {
  /// Consecutive packed bytes that lie within 64 bytes of each other in memory.
  struct Window {
    /// For each direction, the byte of the load that each byte of the store takes.
    std::array<std::array<std::uint8_t, 64>, 2> picks{};
    std::size_t memory = 0;
    std::size_t packed = 0;
    std::uint64_t memory_mask = 0;
    std::uint64_t packed_mask = 0;
  };

  /// Empty unless it beats so many `moves` of a program.
  static std::optional<Sieve> compile(std::span<const Piece> blocks, std::size_t moves, InstructionSet instructions);

  std::vector<Window> windows;
  std::size_t size = 0;
  Kernel<Sieve> kernel{};
};

}  // namespace verbatim::datatype
