#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "datatype/kernels/places.hpp"
#include "datatype/layout.hpp"
#include "datatype/normal_form.hpp"

namespace verbatim::datatype {

/// Packs tiny shapes that lie close together by loading whole vectors and shuffling the gaps out. There is no
/// counterpart for unpacking, which must not store to a gap.
class Squeeze {
 public:
  /// For copies of `blocks` that lie `stride` apart. Empty unless it needs fewer steps than moving each block.
  static std::optional<Squeeze> compile(std::span<const Piece> blocks, std::int64_t stride,
                                        InstructionSet instructions);

  /// Packs the first of `count` copies, and returns how many. It leaves the last few, so that no vector reaches past
  /// either buffer.
  std::size_t pack(Address memory, std::size_t count, Address packed) const {
    return count < reach_ ? 0 : loop_(*this, memory, count, packed);
  }

 private:
  static constexpr std::size_t vector = 16;
  static constexpr std::size_t max_loads = 4;

  template <std::size_t loads>
  static std::size_t loop(const Squeeze& squeeze, Address memory, std::size_t count, Address packed);

  /// For each vector loaded, the byte of it that each byte of the output takes.
  std::array<std::array<std::uint8_t, vector>, max_loads> picks_{};
  std::size_t (*loop_)(const Squeeze&, Address, std::size_t, Address) = nullptr;
  std::size_t size_ = 0;
  std::size_t stride_ = 0;
  /// The copies that one round packs, and the copies that its loads and its store may touch.
  std::size_t group_ = 0;
  std::size_t reach_ = 0;
};

}  // namespace verbatim::datatype
