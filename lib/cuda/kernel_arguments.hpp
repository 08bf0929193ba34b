// What the host tells the kernels of kernels.cu.
#pragma once

#include <cstdint>

namespace verbatim::cuda {

inline constexpr std::uint32_t no_table_node = ~std::uint32_t{0};

// A `datatype::NormalForm` as two arrays. A node with one piece is a loop.
struct TableNode {
  std::uint32_t first_piece;
  std::uint32_t pieces;
  std::int64_t stride;
};
struct TablePiece {
  std::int64_t offset;
  std::uint64_t size;
  std::uint64_t start;  ///< In its node's packed stream.
  std::uint32_t node;
};

/// Where the bytes of a buffer lie. Its outer loops are here, so that a strided buffer needs no table.
struct Side {
  static constexpr int most_loops = 4;
  struct Loop {
    std::uint64_t size;  ///< The packed bytes of one round.
    std::int64_t stride;
  };

  std::uint64_t base = 0;
  std::uint64_t offset = 0;
  Loop loops[most_loops] = {};
  int depth = 0;
  std::uint32_t node = no_table_node;  ///< What the innermost loop repeats, unless that is a block.
  const TableNode* nodes = nullptr;
  const TablePiece* pieces = nullptr;
};

struct CopyArguments {
  Side from;
  Side to;
  std::uint64_t size;
  std::uint32_t unit;  ///< 1, 2, 4, 8 or 16 bytes. Every block of both sides begins and ends at a multiple.
};

// clang-format off
enum class Element : std::uint8_t {
  int8, int16, int32, int64, int128, uint8, uint16, uint32, uint64,
  float16, bfloat16, float32, float64, complex16, complex32, complex64,
  float_int, double_int, long_int, int_int, short_int, float_float, double_double,
};
enum class Operator : std::uint8_t {
  sum, product, least, greatest, logical_and, logical_or, logical_xor, bitwise_and, bitwise_or, bitwise_xor
};
// clang-format on

constexpr unsigned packed_size_of(Element element) {
  constexpr std::uint8_t sizes[]{1, 2, 4, 8, 16, 1, 2, 4, 8, 2, 2, 4, 8, 4, 8, 16, 8, 12, 12, 8, 6, 8, 16};
  return sizes[static_cast<int>(element)];
}

/// The arrays are packed, and `out` may be either of the others.
struct CombineArguments {
  const char* left;
  const char* right;
  char* out;
  std::uint64_t size;
  Element element;
  Operator op;
};

}  // namespace verbatim::cuda
