// Reductions on floats of 16 and 128 bits, against arithmetic in a wider format.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "datatype/floats.hpp"
#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

using Shorts = std::vector<std::uint16_t>;

/// A format of 16 bits, from its definition.
struct ShortFormat {
  MPI_Datatype type;
  int fraction_bits;

  int infinity() const { return 0x7fff >> fraction_bits << fraction_bits; }
  /// Infinity counts as the next value after the largest, as it does in rounding.
  double magnitude_of(int bits) const {
    const int exponent = bits >> fraction_bits, bias = 0x3fff >> fraction_bits;
    const int digits = bits - (exponent << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    return std::ldexp(digits, std::max(exponent, 1) - bias - fraction_bits);
  }
  double value_of(int bits) const {
    const int rest = bits & 0x7fff;
    const double magnitude = rest > infinity() ? NAN : rest == infinity() ? INFINITY : magnitude_of(rest);
    return bits == rest ? magnitude : -magnitude;
  }
  double rounded(double exact) const {
    int above = 0;
    for (int step = 1 << 14; step > 0; step /= 2) {
      if (above + step <= infinity() && magnitude_of(above + step - 1) < std::abs(exact)) above += step;
    }
    const double middle = above == 0 ? 0 : (magnitude_of(above - 1) + magnitude_of(above)) / 2;
    const bool goes_down = std::abs(exact) < middle || (std::abs(exact) == middle && above % 2 == 1);
    return std::isnan(exact) ? exact : std::copysign(value_of(above - goes_down), exact);
  }
};

}  // namespace

TEST_CASE("sums, products and extremes of 16-bit floats are rounded to the nearest", "[floats]") {
  std::mt19937 generator(1);
  Shorts left(1 << 16), right(left.size());
  for (std::size_t at = 0; at < left.size(); ++at) {
    left[at] = static_cast<std::uint16_t>(at);
    right[at] = static_cast<std::uint16_t>(at % 2 == 0 ? generator() : at ^ (generator() & 0x8fff));
  }
  for (const ShortFormat format : {ShortFormat{MPI_REAL2, 10}, {MPIX_C_FLOAT16, 10}, {MPIX_BFLOAT16, 7}}) {
    for (MPI_Op op : {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX}) {
      // Single elements take the portable code, and long arrays the processor's vectors.
      for (const int count : {1, 1 << 16}) {
        Shorts result = right;
        for (int at = 0; at < 1 << 16; at += count) MPI_Reduce_local(&left[at], &result[at], count, format.type, op);
        int wrong = 0;
        for (std::size_t at = 0; at < left.size(); ++at) {
          const double a = format.value_of(left[at]), b = format.value_of(right[at]), got = format.value_of(result[at]);
          const double exact = op == MPI_SUM ? a + b : op == MPI_PROD ? a * b : (op == MPI_MIN ? a < b : a > b) ? a : b;
          wrong += std::isnan(exact) ? !std::isnan(got) : got != format.rounded(exact);
        }
        CAPTURE(format.fraction_bits, op, count);
        REQUIRE(wrong == 0);
      }
    }
  }
}

TEST_CASE("quadruple precision keeps digits that long double lacks, and complex numbers multiply", "[floats]") {
  using datatype::Quadruple;
  const Quadruple tiny = 0x1p-100;
  Quadruple sum = 1 + tiny, least = 1 + rank_in() * tiny;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_REAL16, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_REAL16, MPI_MIN, MPI_COMM_WORLD);
  REQUIRE((sum - size_of() == size_of() * tiny && least == 1));

  // (1 + 2i)(3 + 4i) = -5 + 10i
  const std::array<Quadruple, 2> wide_factor{1, 2};
  std::array<Quadruple, 2> wide{3, 4};
  MPI_Reduce_local(wide_factor.data(), wide.data(), 1, MPI_COMPLEX32, MPI_PROD);
  REQUIRE((wide[0] == -5 && wide[1] == 10));
  const Shorts factor{0x3c00, 0x4000};
  Shorts narrow{0x4200, 0x4400};
  MPI_Reduce_local(factor.data(), narrow.data(), 1, MPI_COMPLEX4, MPI_PROD);
  REQUIRE(narrow == Shorts{0xc500, 0x4900});
  MPI_Reduce_local(factor.data(), narrow.data(), 1, MPI_COMPLEX4, MPI_SUM);
  REQUIRE(narrow == Shorts{0xc400, 0x4a00});
}

}  // namespace verbatim::tests
