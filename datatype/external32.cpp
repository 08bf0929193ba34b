#include "datatype/external32.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "datatype/floats.hpp"

namespace verbatim::datatype {
namespace {

static_assert(std::endian::native == std::endian::little);

using Format = Scalar::Format;

/// The real numbers or integers of which a run of scalars consists.
struct Numbers {
  std::int64_t count;
  int size;
  int external_size;
  bool is_extended;  ///< A `long double`, which external32 stores in quadruple precision.

  Numbers(const Scalar& scalar, std::int64_t scalars) {
    const int halves = scalar.format == Format::complex || scalar.format == Format::extended_complex ? 2 : 1;
    count = scalars * halves;
    size = scalar.size / halves;
    external_size = scalar.external_size / halves;
    is_extended = scalar.format == Format::extended || scalar.format == Format::extended_complex;
  }
};

/// One number, lowest byte first, widened to the most that either representation needs.
using Wide = std::array<std::byte, sizeof(Quadruple)>;

void extend_sign(Wide& number, int size) {
  if (number[size - 1] >= std::byte{0x80}) std::fill(number.begin() + size, number.end(), std::byte{0xff});
}

}  // namespace

void pack_external(const Type& type, std::uintptr_t base, std::int64_t count, std::byte* packed) {
  for_each_scalar(type, base, count, [&](const Scalar& scalar, std::uintptr_t address, std::int64_t scalars) {
    const Numbers numbers(scalar, scalars);
    for (std::int64_t i = 0; i < numbers.count; ++i, address += numbers.size) {
      Wide number{};
      std::memcpy(number.data(), reinterpret_cast<const void*>(address), numbers.size);
      if (scalar.format == Format::signed_integer) extend_sign(number, numbers.size);
      if (numbers.is_extended) number = std::bit_cast<Wide>(Quadruple{std::bit_cast<long double>(number)});
      packed = std::reverse_copy(number.begin(), number.begin() + numbers.external_size, packed);
    }
  });
}

void unpack_external(const Type& type, std::uintptr_t base, std::int64_t count, const std::byte* packed) {
  for_each_scalar(type, base, count, [&](const Scalar& scalar, std::uintptr_t address, std::int64_t scalars) {
    const Numbers numbers(scalar, scalars);
    for (std::int64_t i = 0; i < numbers.count; ++i, address += numbers.size, packed += numbers.external_size) {
      Wide number{};
      std::reverse_copy(packed, packed + numbers.external_size, number.begin());
      if (scalar.format == Format::signed_integer) extend_sign(number, numbers.external_size);
      if (numbers.is_extended) number = std::bit_cast<Wide>(static_cast<long double>(std::bit_cast<Quadruple>(number)));
      std::memcpy(reinterpret_cast<void*>(address), number.data(), numbers.size);
    }
  });
}

}  // namespace verbatim::datatype
