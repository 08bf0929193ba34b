// The floating-point formats that C++20 has no name for.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

namespace verbatim::datatype {

#ifdef __x86_64__
__extension__ using Quadruple = __float128;
#else
using Quadruple = long double;
static_assert(std::numeric_limits<long double>::digits == 113);
#endif

// The 16-bit formats compute as `float`, and round to the nearest even value. A float has more than twice their digits,
// so a sum or a product is rounded as if only once. The conversions have no branch, so that loops over them vectorise.
// They are `constexpr` so that GPU kernels can call them too.

/// The upper half of a float.
class Bfloat16 {
 public:
  Bfloat16() = default;
  constexpr explicit Bfloat16(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const bool is_nan = (wide & 0x7fffffff) > 0x7f800000;
    bits_ = static_cast<std::uint16_t>((is_nan ? wide | 0x400000 : wide + 0x7fff + (wide >> 16 & 1)) >> 16);
  }
  constexpr explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16); }

 private:
  std::uint16_t bits_;
};

/// IEEE's binary16. The compiler's own type would need a newer `libgcc_s` than many clusters have.
class Half {
 public:
  Half() = default;
  constexpr explicit Half(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t magnitude = wide & 0x7fffffff;
    // Adding 0.5 leaves exactly the digits of a subnormal result, rounded.
    const std::uint32_t subnormal = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
    const std::uint32_t normal = (magnitude - bias_difference + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const std::uint32_t special = magnitude > 0x7f800000 ? 0x7e00 | (magnitude >> 13 & 0x3ff) : 0x7c00;
    const std::uint32_t rounded = magnitude < 0x38800000 ? subnormal : magnitude < 0x47800000 ? normal : special;
    bits_ = static_cast<std::uint16_t>((wide >> 16 & 0x8000) | rounded);
  }
  constexpr explicit operator float() const {
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(magnitude)) * 0x1p-24F);
    const std::uint32_t normal = (magnitude << 13) + (magnitude < 0x7c00 ? bias_difference : 2 * bias_difference);
    return std::bit_cast<float>((bits_ & 0x8000U) << 16 | (magnitude < 0x400 ? subnormal : normal));
  }

 private:
  static constexpr std::uint32_t bias_difference = (127 - 15) << 23;
  std::uint16_t bits_;
};

}  // namespace verbatim::datatype
