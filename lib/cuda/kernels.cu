// The library's two kernels: one copies between any two layouts, and one applies a predefined operator.
#include <bit>
#include <cstring>
#include <limits>
#include <type_traits>

#include "datatype/floats.hpp"
#include "lib/cuda/kernel_arguments.hpp"

namespace verbatim::cuda {
namespace {

using datatype::Bfloat16;
using datatype::Half;
__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

/// Deals out the numbers below `count` to all the threads of the grid.
template <class Visit>
__device__ void for_each_index(std::uint64_t count, Visit visit) {
  const std::uint64_t threads = std::uint64_t{gridDim.x} * blockDim.x;
  for (std::uint64_t index = std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; index < count; index += threads)
    visit(index);
}

template <class T, int count>
struct alignas(sizeof(T) * count) Vector {
  T lanes[count];
};

// Copying

/// The address of a byte of the packed stream.
__device__ __forceinline__ std::uint64_t locate(const Side& side, std::uint64_t position) {
  std::uint64_t address = side.base;
  position += side.offset;
  const auto enter_loop = [&](std::uint64_t size, std::int64_t stride) {
    const std::uint64_t round = position / size;
    position -= round * size;
    address += round * stride;
  };
  // With a constant bound the loops stay among the kernel's parameters.
  for (int level = 0; level < Side::most_loops; ++level) {
    if (level < side.depth) enter_loop(side.loops[level].size, side.loops[level].stride);
  }
  for (std::uint32_t next = side.node; next != no_table_node;) {
    const TableNode node = side.nodes[next];
    const TablePiece* piece = side.pieces + node.first_piece;
    if (node.pieces == 1) enter_loop(piece->size, node.stride);
    for (std::uint32_t left = node.pieces; left > 1; left -= left / 2) {
      if (piece[left / 2].start <= position) piece += left / 2;
    }
    position -= piece->start;
    address += piece->offset;
    next = piece->node;
  }
  return address + position;
}

template <class Unit>
__device__ void copy_units(const CopyArguments& call) {
  for_each_index(call.size / sizeof(Unit), [&](std::uint64_t index) {
    *reinterpret_cast<Unit*>(locate(call.to, index * sizeof(Unit))) =
        *reinterpret_cast<const Unit*>(locate(call.from, index * sizeof(Unit)));
  });
}

// Operators. They round as the host's do, so the build forbids fused multiply-adds.

template <class T>
using Wide = std::conditional_t<std::is_same_v<T, Half> || std::is_same_v<T, Bfloat16>, float, T>;

template <class Part>
struct Complex {
  Part real;
  Part imaginary;
};

/// A GPU makes every NaN the same. All ranks must get the same bits, so this gives the one that a host would.
template <class T>
__device__ T as_on_host(T result, T left, T right) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  constexpr Bits quiet = Bits{1} << (std::numeric_limits<T>::digits - 2);
#ifdef __x86_64__
  constexpr T fresh = -std::numeric_limits<T>::infinity();
#else
  constexpr T fresh = std::numeric_limits<T>::infinity();
#endif
  if (result == result) return result;
  return std::bit_cast<T>(std::bit_cast<Bits>(left != left ? left : right != right ? right : fresh) | quiet);
}

template <class T>
__device__ T apply(Operator op, T narrow_left, T narrow_right) {
  const Wide<T> left(narrow_left), right(narrow_right);
  if (op == Operator::least) return T(left < right ? left : right);
  if (op == Operator::greatest) return T(left > right ? left : right);
  if constexpr (std::is_floating_point_v<Wide<T>>) {
    return T(as_on_host(op == Operator::sum ? left + right : left * right, left, right));
  } else {
    // Unsigned, where overflow wraps.
    using Bits =
        std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::conditional_t<sizeof(T) == 8, std::uint64_t, Uint128>>;
    switch (op) {
      case Operator::sum: return T(Bits(left) + Bits(right));
      case Operator::product: return T(Bits(left) * Bits(right));
      case Operator::logical_and: return left != 0 && right != 0;
      case Operator::logical_or: return left != 0 || right != 0;
      case Operator::logical_xor: return (left != 0) != (right != 0);
      case Operator::bitwise_and: return T(left & right);
      case Operator::bitwise_or: return T(left | right);
      default: return T(left ^ right);
    }
  }
}

template <class Part>
__device__ Complex<Part> apply(Operator op, Complex<Part> left, Complex<Part> right) {
  const Wide<Part> a(left.real), b(left.imaginary), c(right.real), d(right.imaginary);
  if (op == Operator::sum) return {Part(as_on_host(a + c, a, c)), Part(as_on_host(b + d, b, d))};
  return {Part(a * c - b * d), Part(a * d + b * c)};
}

/// Combines the vectors from byte `start`, and returns where they end.
template <class T, int lanes>
__device__ std::uint64_t combine_vectors(const CombineArguments& call, std::uint64_t start) {
  using Lanes = std::conditional_t<lanes == 1, T, Vector<T, lanes>>;
  const std::uint64_t count = (call.size - start) / sizeof(Lanes);
  for_each_index(count, [&](std::uint64_t index) {
    Lanes left = reinterpret_cast<const Lanes*>(call.left + start)[index];
    const Lanes right = reinterpret_cast<const Lanes*>(call.right + start)[index];
    if constexpr (lanes == 1) {
      left = apply(call.op, left, right);
    } else {
      for (int lane = 0; lane < lanes; ++lane) left.lanes[lane] = apply(call.op, left.lanes[lane], right.lanes[lane]);
    }
    reinterpret_cast<Lanes*>(call.out + start)[index] = left;
  });
  return start + count * sizeof(Lanes);
}

template <class T>
__device__ void combine_array(const CombineArguments& call) {
  constexpr int widest = 16;
  const auto bits = [](const char* array) { return reinterpret_cast<std::uintptr_t>(array); };
  const bool is_aligned = (bits(call.left) | bits(call.right) | bits(call.out)) % widest == 0;
  combine_vectors<T, 1>(call, is_aligned ? combine_vectors<T, widest / sizeof(T)>(call, 0) : 0);
}

/// Packed pairs are not aligned.
template <class Value, class Index = int>
__device__ void combine_pairs(const CombineArguments& call) {
  constexpr std::uint64_t size = sizeof(Value) + sizeof(Index);
  for_each_index(call.size / size, [&](std::uint64_t at) {
    Value values[2];
    Index indices[2];
    for (int side = 0; side < 2; ++side) {
      const char* pair = (side == 0 ? call.left : call.right) + at * size;
      memcpy(&values[side], pair, sizeof(Value));
      memcpy(&indices[side], pair + sizeof(Value), sizeof(Index));
    }
    const bool left_wins =
        values[0] == values[1] ? indices[0] < indices[1] : (values[0] < values[1]) == (call.op == Operator::least);
    memcpy(call.out + at * size, &values[left_wins ? 0 : 1], sizeof(Value));
    memcpy(call.out + at * size + sizeof(Value), &indices[left_wins ? 0 : 1], sizeof(Index));
  });
}

}  // namespace

extern "C" __global__ void verbatim_copy(const CopyArguments call) {
  switch (call.unit) {
    case 16: return copy_units<Vector<std::uint64_t, 2>>(call);
    case 8: return copy_units<std::uint64_t>(call);
    case 4: return copy_units<std::uint32_t>(call);
    case 2: return copy_units<std::uint16_t>(call);
    default: return copy_units<std::uint8_t>(call);
  }
}

extern "C" __global__ void verbatim_combine(const CombineArguments call) {
  switch (call.element) {
    case Element::int8: return combine_array<std::int8_t>(call);
    case Element::int16: return combine_array<std::int16_t>(call);
    case Element::int32: return combine_array<std::int32_t>(call);
    case Element::int64: return combine_array<std::int64_t>(call);
    case Element::int128: return combine_array<Int128>(call);
    case Element::uint8: return combine_array<std::uint8_t>(call);
    case Element::uint16: return combine_array<std::uint16_t>(call);
    case Element::uint32: return combine_array<std::uint32_t>(call);
    case Element::uint64: return combine_array<std::uint64_t>(call);
    case Element::float16: return combine_array<Half>(call);
    case Element::bfloat16: return combine_array<Bfloat16>(call);
    case Element::float32: return combine_array<float>(call);
    case Element::float64: return combine_array<double>(call);
    case Element::complex16: return combine_array<Complex<Half>>(call);
    case Element::complex32: return combine_array<Complex<float>>(call);
    case Element::complex64: return combine_array<Complex<double>>(call);
    case Element::float_int: return combine_pairs<float>(call);
    case Element::double_int: return combine_pairs<double>(call);
    case Element::long_int: return combine_pairs<long>(call);
    case Element::int_int: return combine_pairs<int>(call);
    case Element::short_int: return combine_pairs<short>(call);
    case Element::float_float: return combine_pairs<float, float>(call);
    case Element::double_double: return combine_pairs<double, double>(call);
  }
}

}  // namespace verbatim::cuda
