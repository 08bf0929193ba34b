#include "datatype/kernels/tiles.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "datatype/kernels/dispatch.hpp"

namespace verbatim::datatype {
namespace {

/// A tile is this many rows high. Rows a large power of two apart share one cache set, which holds eight lines.
constexpr std::size_t tile_rows = 8;
constexpr std::size_t rows_ahead = 16;

template <Direction direction, class Places>
[[gnu::always_inline]] inline void prefetch_rows(const Places& places, std::size_t first, std::size_t rows,
                                                 std::size_t offset) {
  if (first + rows > places.count) return;
#pragma GCC unroll 16
  for (std::size_t row = 0; row < rows; ++row) {
    __builtin_prefetch(reinterpret_cast<const void*>(places[first + row] + offset), direction == Direction::unpack);
  }
}

/// Cells of `width` bytes, or if `is_odd`, of up to twice as many, one at a time.
template <std::size_t width, bool is_odd>
struct CellTiles {
  template <std::size_t vector, Direction direction, class Places>
  [[gnu::always_inline]] static void run(const Columns columns, const Places places, Address packed) {
    const std::size_t strip = std::max<std::size_t>(4, cache_line / columns.spacing);
    const std::size_t size = is_odd ? columns.width : width;
    for (std::size_t left = 0; left < columns.count; left += strip) {
      const std::size_t right = std::min(columns.count, left + strip);
      for (std::size_t top = 0; top < places.count; top += tile_rows) {
        const Places rows = places.slice(top, std::min(tile_rows, places.count - top));
        prefetch_rows<direction>(places, top + rows_ahead, tile_rows, right * columns.spacing - 1);
        for (std::size_t column = left; column < right; ++column) {
          const Address cells = packed + column * columns.pitch + top * size;
          const std::size_t shift = column * columns.spacing;
          if (rows.count == tile_rows) {
#pragma GCC unroll 8
            for (std::size_t row = 0; row < tile_rows; ++row)
              cell<direction>(rows[row] + shift, cells + row * size, size);
          } else {
            for (std::size_t row = 0; row < rows.count; ++row)
              cell<direction>(rows[row] + shift, cells + row * size, size);
          }
        }
      }
    }
  }

  template <Direction direction>
  [[gnu::always_inline]] static void cell(Address memory, Address packed, std::size_t size) {
    move<direction, width>(memory, packed);
    if constexpr (is_odd) move<direction, width>(memory + size - width, packed + size - width);
  }
};

/// Cells that touch their neighbours, transposed in registers a square of 16 bytes by 16 bytes' worth at a time.
template <class Cell>
struct VectorTiles {
  static constexpr std::size_t width = sizeof(Cell);
  static constexpr std::size_t side = 16 / width;
  static constexpr std::size_t height = std::max(side, tile_rows);
  using Line = Vector<16, Cell>;

  template <std::size_t half, std::size_t... lane>
  [[gnu::always_inline]] static Line interleave(Line a, Line b, std::index_sequence<lane...>) {
    return __builtin_shufflevector(a, b, (half * side / 2 + lane / 2 + lane % 2 * side)...);
  }

  /// Interleaving the first half of the lines with the second, once for each bit of `side`, transposes them.
  template <Direction direction, class Places>
  [[gnu::always_inline]] static void square(const Places& rows, std::size_t shift, Address packed, std::size_t pitch) {
    Line lines[side], mixed[side];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < side; ++i)
      load(lines[i], direction == Direction::pack ? rows[i] + shift : packed + i * pitch);
#pragma GCC unroll 4
    for (std::size_t bit = 1; bit < side; bit *= 2) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < side / 2; ++i) {
        mixed[2 * i] = interleave<0>(lines[i], lines[i + side / 2], std::make_index_sequence<side>());
        mixed[2 * i + 1] = interleave<1>(lines[i], lines[i + side / 2], std::make_index_sequence<side>());
      }
#pragma GCC unroll 16
      for (std::size_t i = 0; i < side; ++i) lines[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < side; ++i)
      store(lines[i], direction == Direction::pack ? packed + i * pitch : rows[i] + shift);
  }

  template <std::size_t vector, Direction direction, class Places>
  [[gnu::always_inline]] static void run(const Columns columns, const Places places, Address packed) {
    if (columns.count < side || places.count < height) {
      return CellTiles<width, false>::template run<vector, direction>(columns, places, packed);
    }
    constexpr std::size_t strip = 64 / width;
    for (std::size_t left = 0; left < columns.count; left += strip) {
      const std::size_t right = std::min(columns.count, left + strip);
      for (std::size_t next = 0; next < places.count; next += height) {
        // The last tile in each direction steps back over the one before, rather than be cut short.
        const std::size_t top = std::min(next, places.count - height);
        prefetch_rows<direction>(places, top + rows_ahead, height, right * width - 1);
        for (std::size_t wanted = left; wanted < right; wanted += side) {
          const std::size_t column = std::min(wanted, columns.count - side);
#pragma GCC unroll 4
          for (std::size_t row = 0; row < height; row += side) {
            square<direction>(places.slice(top + row, side), column * width,
                              packed + column * columns.pitch + (top + row) * width, columns.pitch);
          }
        }
      }
    }
  }
};

template <std::size_t width = 16>
Kernel<Columns> cell_tiles(std::size_t size) {
  if constexpr (width > 1) {
    if (size < width) return cell_tiles<width / 2>(size);
    if (size > width) return dispatch<Columns, CellTiles<width, true>>(InstructionSet::portable);
  }
  return dispatch<Columns, CellTiles<width, false>>(InstructionSet::portable);
}

}  // namespace

Kernel<Columns> tile_kernel(std::size_t width, std::size_t spacing, InstructionSet instructions) {
  switch (width == spacing ? width : 0) {
    case 1: return dispatch<Columns, VectorTiles<std::uint8_t>>(instructions);
    case 2: return dispatch<Columns, VectorTiles<std::uint16_t>>(instructions);
    case 4: return dispatch<Columns, VectorTiles<std::uint32_t>>(instructions);
    case 8: return dispatch<Columns, VectorTiles<std::uint64_t>>(instructions);
    default: return cell_tiles(width);
  }
}

}  // namespace verbatim::datatype
