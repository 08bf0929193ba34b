#include "datatype/kernels/tiles.hpp"

#include <algorithm>
#include <utility>

#include "datatype/kernels/triples.hpp"

namespace verbatim::datatype {
namespace {

/// A tile is this many rows high. Rows a large power of two apart share one cache set, which holds eight lines.
constexpr std::size_t tile_rows = 8;
/// The columns are taken in strips this many bytes wide, so that each visit to a row uses several cache lines.
constexpr std::size_t strip_bytes = 4 * cache_line;

/// Cells of `width` bytes, or if `is_odd`, of up to twice as many, one at a time.
template <std::size_t width, bool is_odd>
struct CellTiles {
  template <Direction direction, class Places>
  static void run(const Columns& shape, const Places& cells, Address packed) {
    const Columns columns = shape;
    const Places places = cells;
    const std::size_t strip = strip_bytes / columns.spacing;
    const std::size_t size = is_odd ? columns.width : width;
    for (std::size_t left = 0; left < columns.count; left += strip) {
      const std::size_t right = std::min(columns.count, left + strip);
      for (std::size_t top = 0; top < places.count; top += tile_rows) {
        const Places rows = places.slice(top, std::min(tile_rows, places.count - top));
        for (std::size_t column = left; column < right; ++column) {
          const Address start = packed + column * columns.pitch + top * size;
          const std::size_t shift = column * columns.spacing;
          if (rows.count == tile_rows) {
#pragma GCC unroll 8
            for (std::size_t row = 0; row < tile_rows; ++row)
              cell<direction>(rows[row] + shift, start + row * size, size);
          } else {
            for (std::size_t row = 0; row < rows.count; ++row)
              cell<direction>(rows[row] + shift, start + row * size, size);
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

/// Cells that touch their neighbours, transposed in registers one square at a time, whose side is a vector.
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

  template <Direction direction, class Places>
  static void run(const Columns& shape, const Places& cells, Address packed) {
    const Columns columns = shape;
    const Places places = cells;
    if (width >= 4 && as_triples<direction>(columns, places, packed)) return;
    if (columns.count < side || places.count < side) {
      return CellTiles<width, false>::template run<direction>(shape, cells, packed);
    }
    constexpr std::size_t strip = strip_bytes / width;
    for (std::size_t left = 0; left < columns.count; left += strip) {
      const std::size_t right = std::min(columns.count, left + strip);
      std::size_t top = 0;
      for (; top + height <= places.count; top += height)
        band<direction, height>(columns, left, right, places, top, packed);
      // The last square in each direction steps back over the one before, rather than be cut short.
      for (; top < places.count; top += side) {
        band<direction, side>(columns, left, right, places, std::min(top, places.count - side), packed);
      }
    }
  }

  /// Returns false, having copied nothing, unless one side is an array of triples.
  template <Direction direction, class Places>
  static bool as_triples(const Columns& columns, const Places& rows, Address packed) {
    constexpr bool packs = direction == Direction::pack;
    if (rows.count == 3 && columns.pitch == 3 * width) {
      (packs ? interleave_triples : separate_triples)(width, {rows[0], rows[1], rows[2]}, packed, columns.count);
      return true;
    }
    if constexpr (std::is_same_v<Places, Strided>) {
      if (columns.count != 3 || rows.stride != 3 * width) return false;
      const std::array arrays{packed, packed + columns.pitch, packed + 2 * columns.pitch};
      (packs ? separate_triples : interleave_triples)(width, arrays, rows.address, rows.count);
      return true;
    }
    return false;
  }

  template <Direction direction, std::size_t rows, class Places>
  [[gnu::always_inline]] static void band(const Columns& columns, std::size_t left, std::size_t right,
                                          const Places& places, std::size_t top, Address packed) {
    for (; left < right; left += side) {
      const std::size_t column = std::min(left, columns.count - side);
#pragma GCC unroll 4
      for (std::size_t row = 0; row < rows; row += side) {
        square<direction>(places.slice(top + row, side), column * width,
                          packed + column * columns.pitch + (top + row) * width, columns.pitch);
      }
    }
  }
};

template <std::size_t width = 16>
Kernel<Columns> cell_tiles(std::size_t size) {
  if constexpr (width > 1) {
    if (size < width) return cell_tiles<width / 2>(size);
    if (size > width) return Kernel<Columns>::of<CellTiles<width, true>>();
  }
  return Kernel<Columns>::of<CellTiles<width, false>>();
}

}  // namespace

Kernel<Columns> tile_kernel(std::size_t width, std::size_t spacing) {
  switch (width == spacing ? width : 0) {
    case 1: return Kernel<Columns>::of<VectorTiles<std::uint8_t>>();
    case 2: return Kernel<Columns>::of<VectorTiles<std::uint16_t>>();
    case 4: return Kernel<Columns>::of<VectorTiles<std::uint32_t>>();
    case 8: return Kernel<Columns>::of<VectorTiles<std::uint64_t>>();
    default: return cell_tiles(width);
  }
}

}  // namespace verbatim::datatype
