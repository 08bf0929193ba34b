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

template <class Word>
void reverse_words(const std::byte* from, std::byte* to, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i, from += sizeof(Word), to += sizeof(Word)) {
    Word word;
    std::memcpy(&word, from, sizeof word);
    word = static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
    std::memcpy(to, &word, sizeof word);
  }
}

/// Converts a run of scalars, in rising order. Each is read before it is written, so the two may overlap.
template <bool to_external>
void convert(const Scalar& scalar, std::int64_t scalars, const std::byte* from, std::byte* to) {
  const Numbers numbers(scalar, scalars);
  switch (numbers.size == numbers.external_size ? numbers.size : 0) {
    case 1: return reverse_words<std::uint8_t>(from, to, numbers.count);
    case 4: return reverse_words<std::uint32_t>(from, to, numbers.count);
    case 8: return reverse_words<std::uint64_t>(from, to, numbers.count);
    default: break;
  }
  const int from_size = to_external ? numbers.size : numbers.external_size;
  const int to_size = to_external ? numbers.external_size : numbers.size;
  for (std::int64_t i = 0; i < numbers.count; ++i, from += from_size, to += to_size) {
    Wide number{};
    to_external ? std::copy_n(from, from_size, number.begin())
                : std::reverse_copy(from, from + from_size, number.begin());
    if (scalar.format == Format::signed_integer) extend_sign(number, from_size);
    if (numbers.is_extended) {
      number = to_external ? std::bit_cast<Wide>(Quadruple{std::bit_cast<long double>(number)})
                           : std::bit_cast<Wide>(static_cast<long double>(std::bit_cast<Quadruple>(number)));
    }
    to_external ? std::reverse_copy(number.begin(), number.begin() + to_size, to)
                : std::copy_n(number.begin(), to_size, to);
  }
}

}  // namespace

void pack_external(const Type& type, std::uintptr_t base, std::int64_t count, std::byte* packed) {
  for_each_scalar(type, base, count, [&](const Scalar& scalar, std::uintptr_t address, std::int64_t scalars) {
    convert<true>(scalar, scalars, reinterpret_cast<const std::byte*>(address), packed);
    packed += scalars * scalar.external_size;
  });
}

void unpack_external(const Type& type, std::uintptr_t base, std::int64_t count, const std::byte* packed) {
  for_each_scalar(type, base, count, [&](const Scalar& scalar, std::uintptr_t address, std::int64_t scalars) {
    convert<false>(scalar, scalars, packed, reinterpret_cast<std::byte*>(address));
    packed += scalars * scalar.external_size;
  });
}

void to_external_in_place(const Type& type, std::int64_t count, std::byte* packed) {
  const std::byte* native = packed;
  for_each_scalar(type, 0, count, [&](const Scalar& scalar, std::uintptr_t /*address*/, std::int64_t scalars) {
    convert<true>(scalar, scalars, native, packed);
    native += scalars * scalar.size;
    packed += scalars * scalar.external_size;
  });
}

std::int64_t from_external_in_place(const Type& type, std::int64_t count, std::byte* packed, std::int64_t available) {
  const std::byte* external = packed + count * (type.size() - type.external_size());
  std::int64_t size = 0;
  for_each_scalar(type, 0, count, [&](const Scalar& scalar, std::uintptr_t /*address*/, std::int64_t scalars) {
    const std::int64_t whole = std::min(scalars, available / scalar.external_size);
    convert<false>(scalar, whole, external, packed + size);
    external += whole * scalar.external_size;
    size += whole * scalar.size;
    available = whole < scalars ? 0 : available - whole * scalar.external_size;
  });
  return size;
}

}  // namespace verbatim::datatype
