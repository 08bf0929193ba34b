// The predefined operators, as plain loops that the compiler vectorises.
#include <array>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <type_traits>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "datatype/floats.hpp"
#include "lib/objects/op.hpp"

namespace verbatim::objects {
namespace {

using datatype::Bfloat16;
using datatype::Half;
using datatype::Quadruple;
__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

template <class Value, class Index>
struct Located {
  Value value;
  Index index;
};

/// The type in which the arithmetic of a `T` is done.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, Half> || std::is_same_v<T, Bfloat16>, float, T>;

/// For the parts that `std::complex` does not take.
template <class Part>
struct Complex {
  Part real;
  Part imaginary;

  friend Complex operator+(Complex left, Complex right) {
    return {Part(Wide<Part>(left.real) + Wide<Part>(right.real)),
            Part(Wide<Part>(left.imaginary) + Wide<Part>(right.imaginary))};
  }
  friend Complex operator*(Complex left, Complex right) {
    const Wide<Part> a(left.real), b(left.imaginary), c(right.real), d(right.imaginary);
    return {Part(a * c - b * d), Part(a * d + b * c)};
  }
};

/// Buffers of packed or mixed data need not be aligned.
template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(static_cast<void*>(&value), from, sizeof value);
  return value;
}

template <class T, class Operator>
[[gnu::always_inline]] inline void loop(const std::byte* left, const std::byte* right, std::byte* out,
                                        std::size_t count) {
  // The arrays are the same or apart, never shifted, so lanes do not depend on each other.
#ifdef __clang__
#pragma clang loop vectorize(assume_safety)
#else
#pragma GCC ivdep
#endif
  for (std::size_t at = 0; at < count * sizeof(T); at += sizeof(T)) {
    const auto result = static_cast<T>(Operator{}(Wide<T>(load<T>(left + at)), Wide<T>(load<T>(right + at))));
    std::memcpy(out + at, &result, sizeof result);
  }
}

template <class T, class Operator>
void portable(const std::byte* left, const std::byte* right, std::byte* out, std::size_t count) {
  loop<T, Operator>(left, right, out, count);
}

#ifdef __x86_64__
template <class T, class Operator>
[[gnu::target("avx2")]] void with_avx2(const std::byte* left, const std::byte* right, std::byte* out,
                                       std::size_t count) {
  loop<T, Operator>(left, right, out, count);
}

/// Every processor with AVX2 converts half precision too, but the compiler does not use that by itself.
template <class Operator>
[[gnu::target("avx2,f16c")]] void with_f16c(const std::byte* left, const std::byte* right, std::byte* out,
                                            std::size_t count) {
  constexpr std::size_t lanes = 8;
  for (; count >= lanes; count -= lanes, left += sizeof(__m128i), right += sizeof(__m128i), out += sizeof(__m128i)) {
    std::array<float, lanes> first, second;
    _mm256_storeu_ps(first.data(), _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(left))));
    _mm256_storeu_ps(second.data(), _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(right))));
    for (std::size_t lane = 0; lane < lanes; ++lane) first[lane] = Operator{}(first[lane], second[lane]);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out),
                     _mm256_cvtps_ph(_mm256_loadu_ps(first.data()), _MM_FROUND_TO_NEAREST_INT));
  }
  portable<Half, Operator>(left, right, out, count);
}
#endif

template <class T, class Operator>
ReductionKernel kernel(Operator /*unused*/) {
#ifdef __x86_64__
  if constexpr (std::is_same_v<T, Half>) {
    if (__builtin_cpu_supports("avx2")) return with_f16c<Operator>;
  } else if constexpr (sizeof(T) <= 8 || std::is_same_v<T, std::complex<double>>) {
    if (__builtin_cpu_supports("avx2")) return with_avx2<T, Operator>;
  }
#endif
  return portable<T, Operator>;
}

/// Of two NaNs, the processor keeps whichever the compiler put first, and that differs between a loop and its tail.
/// Dropping the right one makes the bits the same however an array is cut.
template <class T>
[[gnu::always_inline]] inline T unless_nan(T left, T right) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    return std::bit_cast<T>(std::bit_cast<Bits>(right) & (Bits{std::isnan(left)} - 1));
  } else if constexpr (std::is_same_v<T, std::complex<float>> || std::is_same_v<T, std::complex<double>>) {
    return {unless_nan(left.real(), right.real()), unless_nan(left.imag(), right.imag())};
  } else {
    return right;
  }
}

// Small unsigned types would be promoted to int, and could overflow.
constexpr auto times = []<class T>(T left, T right) {
  if constexpr (sizeof(T) < sizeof(int)) {
    return unsigned{left} * unsigned{right};
  } else if constexpr (std::is_floating_point_v<T>) {
    return left * unless_nan(left, right);
  } else {
    return left * right;
  }
};

template <class T>
ReductionKernel arithmetic(MPI_Op op) {
  if (op == MPI_SUM) return kernel<T>([](Wide<T> left, Wide<T> right) { return left + unless_nan(left, right); });
  return op == MPI_PROD ? kernel<T>(times) : nullptr;
}

template <class T>
ReductionKernel ordered(MPI_Op op) {
  if (op == MPI_MIN) return kernel<T>([](Wide<T> left, Wide<T> right) { return left < right ? left : right; });
  return op == MPI_MAX ? kernel<T>([](Wide<T> left, Wide<T> right) { return left > right ? left : right; }) : nullptr;
}

template <class T>
ReductionKernel logical(MPI_Op op) {
  if (op == MPI_LAND) return kernel<T>([](T left, T right) { return (left != 0) & (right != 0); });
  if (op == MPI_LOR) return kernel<T>([](T left, T right) { return (left | right) != 0; });
  return op == MPI_LXOR ? kernel<T>([](T left, T right) { return (left != 0) != (right != 0); }) : nullptr;
}

template <class T>
ReductionKernel bitwise(MPI_Op op) {
  if (op == MPI_BAND) return kernel<T>([](T left, T right) { return left & right; });
  if (op == MPI_BOR) return kernel<T>([](T left, T right) { return left | right; });
  return op == MPI_BXOR ? kernel<T>([](T left, T right) { return left ^ right; }) : nullptr;
}

/// Only order depends on the sign. Everything else is done unsigned, where overflow wraps.
template <class T, class Unsigned = T>
ReductionKernel integer(MPI_Op op) {
  for (const auto family : {arithmetic<Unsigned>, ordered<T>, logical<Unsigned>, bitwise<Unsigned>}) {
    if (const ReductionKernel found = family(op)) return found;
  }
  return nullptr;
}

template <class T>
ReductionKernel real(MPI_Op op) {
  return op == MPI_MIN || op == MPI_MAX ? ordered<T>(op) : arithmetic<T>(op);
}

/// Touches only the two fields, since the padding after the last element need not be the program's.
template <class Value, class Index, bool wants_least>
void locate(const std::byte* left, const std::byte* right, std::byte* out, std::size_t count) {
  using Pair = Located<Value, Index>;
  const auto pair_at = [](const std::byte* at) {
    return Pair{load<Value>(at), load<Index>(at + offsetof(Pair, index))};
  };
  for (std::size_t at = 0; at < count * sizeof(Pair); at += sizeof(Pair)) {
    const Pair first = pair_at(left + at);
    const Pair second = pair_at(right + at);
    const bool first_wins =
        first.value == second.value ? first.index < second.index : (first.value < second.value) == wants_least;
    const Pair& winner = first_wins ? first : second;
    std::memcpy(out + at, &winner.value, sizeof(Value));
    std::memcpy(out + at + offsetof(Pair, index), &winner.index, sizeof(Index));
  }
}

template <class Value, class Index = int>
ReductionKernel pair(MPI_Op op) {
  if (op == MPI_MINLOC) return locate<Value, Index, true>;
  return op == MPI_MAXLOC ? locate<Value, Index, false> : nullptr;
}

}  // namespace

ReductionKernel find_reduction_kernel(MPI_Op predefined, Scalar scalar) {
  switch (scalar) {
    case Scalar::none: return nullptr;
    case Scalar::int8: return integer<std::int8_t, std::uint8_t>(predefined);
    case Scalar::int16: return integer<std::int16_t, std::uint16_t>(predefined);
    case Scalar::int32: return integer<std::int32_t, std::uint32_t>(predefined);
    case Scalar::int64: return integer<std::int64_t, std::uint64_t>(predefined);
    case Scalar::int128: return integer<Int128, Uint128>(predefined);
    case Scalar::uint8: return integer<std::uint8_t>(predefined);
    case Scalar::uint16: return integer<std::uint16_t>(predefined);
    case Scalar::uint32: return integer<std::uint32_t>(predefined);
    case Scalar::uint64: return integer<std::uint64_t>(predefined);
    case Scalar::float16: return real<Half>(predefined);
    case Scalar::bfloat16: return real<Bfloat16>(predefined);
    case Scalar::float32: return real<float>(predefined);
    case Scalar::float64: return real<double>(predefined);
    case Scalar::float128: return real<Quadruple>(predefined);
    case Scalar::long_double: return real<long double>(predefined);
    case Scalar::complex16: return arithmetic<Complex<Half>>(predefined);
    case Scalar::complex32: return arithmetic<std::complex<float>>(predefined);
    case Scalar::complex64: return arithmetic<std::complex<double>>(predefined);
    case Scalar::complex128: return arithmetic<Complex<Quadruple>>(predefined);
    case Scalar::complex_long_double: return arithmetic<std::complex<long double>>(predefined);
    case Scalar::logical8: return logical<std::uint8_t>(predefined);
    case Scalar::logical16: return logical<std::uint16_t>(predefined);
    case Scalar::logical32: return logical<std::uint32_t>(predefined);
    case Scalar::logical64: return logical<std::uint64_t>(predefined);
    case Scalar::logical128: return logical<Uint128>(predefined);
    case Scalar::byte: return bitwise<std::uint8_t>(predefined);
    case Scalar::float_int: return pair<float>(predefined);
    case Scalar::double_int: return pair<double>(predefined);
    case Scalar::long_int: return pair<long>(predefined);
    case Scalar::int_int: return pair<int>(predefined);
    case Scalar::short_int: return pair<short>(predefined);
    case Scalar::long_double_int: return pair<long double>(predefined);
    case Scalar::float_float: return pair<float, float>(predefined);
    case Scalar::double_double: return pair<double, double>(predefined);
  }
  return nullptr;
}

}  // namespace verbatim::objects
