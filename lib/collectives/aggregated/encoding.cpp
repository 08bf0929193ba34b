#include "lib/collectives/aggregated/encoding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace verbatim::collectives::aggregated {
namespace {

using namespace aggregation;
using objects::Scalar;

/// Below every exponent that a block with any value can have. Its scale is still a finite double.
constexpr int exponent_of_zeros = -901;

template <class T>
using Lanes = std::array<T, block_bytes / sizeof(T)>;

template <class From, class To>
void convert(Block& block, auto one) {
  Lanes<To> converted;
  std::ranges::transform(std::bit_cast<Lanes<From>>(block), converted.begin(), one);
  block = std::bit_cast<Block>(converted);
}

/// Magnitudes order as their bits do, with the infinities and NaNs last.
template <class Float, class Bits>
std::int16_t exponent_in(const Block& block) {
  Bits largest = 0;
  for (const Bits bits : std::bit_cast<Lanes<Bits>>(block)) largest = std::max<Bits>(largest, bits << 1 >> 1);
  const auto magnitude = std::bit_cast<Float>(largest);
  if (largest == 0) return exponent_of_zeros;
  if (!std::isfinite(magnitude) || std::ilogb(magnitude) <= exponent_of_zeros) return Encoding::unscalable;
  return static_cast<std::int16_t>(std::ilogb(magnitude) + 1);
}

}  // namespace

std::optional<Encoding> Encoding::of(const objects::Reduction& reduction, bool may_scale, int workers) {
  if (!reduction.is_predefined()) return std::nullopt;
  const objects::Datatype& element = *reduction.type().element;
  const Scalar scalar = element.scalar;
  const auto is_one_of = [&](std::initializer_list<Scalar> scalars) { return std::ranges::count(scalars, scalar) > 0; };
  const bool is_signed = is_one_of({Scalar::int32, Scalar::int64}), is_wide = element.size == 8;
  const bool fills_lanes = is_signed || is_one_of({Scalar::uint32, Scalar::uint64});
  MPI_Op op = reduction.op();

  Encoding encoding;
  encoding.is_scaled_ = may_scale && op == MPI_SUM && is_one_of({Scalar::float32, Scalar::float64});
  encoding.digits_ = (is_wide ? 62 : 30) - static_cast<int>(std::bit_width(static_cast<unsigned>(workers - 1)));
  if (op == MPI_BAND || op == MPI_BOR || op == MPI_BXOR) {
    encoding.operation_ = op == MPI_BXOR ? xor_bits : or_bits;
  } else if (op == MPI_SUM && (fills_lanes || encoding.is_scaled_)) {
    encoding.operation_ = is_wide ? add_64 : add_32;
  } else if ((op == MPI_MAX || op == MPI_MIN) && fills_lanes) {
    encoding.operation_ = is_wide ? max_64 : max_32;
    if (is_signed) encoding.flipped_ = is_wide ? 0x8000'0000'0000'0000 : 0x8000'0000'8000'0000;
  } else {
    return std::nullopt;
  }
  if (op == MPI_BAND || op == MPI_MIN) encoding.flipped_ = ~encoding.flipped_;
  return encoding;
}

std::int16_t Encoding::exponent_of(const Block& block) const {
  return operation_ == add_64 ? exponent_in<double, std::uint64_t>(block) : exponent_in<float, std::uint32_t>(block);
}

void Encoding::encode(Block& block, int exponent) const {
  if (!is_scaled_)
    return convert<std::uint64_t, std::uint64_t>(block, [&](std::uint64_t bits) { return bits ^ flipped_; });
  const double scale = std::ldexp(1.0, digits_ - exponent);
  if (operation_ == add_64)
    return convert<double, std::int64_t>(block, [=](double value) { return std::llrint(value * scale); });
  convert<float, std::int32_t>(block,
                               [=](float value) { return static_cast<std::int32_t>(std::lrint(value * scale)); });
}

void Encoding::decode(Block& block, int exponent) const {
  if (!is_scaled_) return encode(block, exponent);
  const double unit = std::ldexp(1.0, exponent - digits_);
  if (operation_ == add_64)
    return convert<std::int64_t, double>(block, [=](std::int64_t sum) { return static_cast<double>(sum) * unit; });
  convert<std::int32_t, float>(block, [=](std::int32_t sum) { return static_cast<float>(sum * unit); });
}

}  // namespace verbatim::collectives::aggregated
