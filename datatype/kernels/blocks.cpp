#include "datatype/kernels/blocks.hpp"

#include "datatype/kernels/dispatch.hpp"

namespace verbatim::datatype {
namespace {

/// From here on a copy is worth a call, which knows whether the processor has a fast string move.
constexpr std::size_t long_block = 4096;

template <std::size_t vector, Direction direction, std::size_t bytes>
[[gnu::always_inline]] inline void move_fixed(Address memory, Address packed) {
  constexpr std::size_t width = std::min(vector, bytes);
#pragma GCC unroll 16
  for (std::size_t done = 0; done < bytes; done += width) move<direction, width>(memory + done, packed + done);
}

/// Copies between `head` and `head + tail` bytes, in two parts that may overlap.
template <std::size_t vector, Direction direction, std::size_t head, std::size_t tail = head>
[[gnu::always_inline]] inline void move_ends(Address memory, Address packed, std::size_t bytes) {
  move_fixed<vector, direction, head>(memory, packed);
  move_fixed<vector, direction, tail>(memory + bytes - tail, packed + bytes - tail);
}

/// Copies more than 128 bytes. All stores but the first and the last are aligned.
template <std::size_t vector, Direction direction>
[[gnu::always_inline]] inline void move_long(Address memory, Address packed, std::size_t bytes) {
  if (bytes >= long_block) return move_bytes<direction>(memory, packed, bytes);
  move<direction, vector>(memory, packed);
  std::size_t done = vector - (direction == Direction::pack ? packed : memory) % vector;
  for (; done + 4 * vector <= bytes; done += 4 * vector) {
    move_fixed<vector, direction, 4 * vector>(memory + done, packed + done);
  }
  if (done + 2 * vector < bytes) {
    move_fixed<vector, direction, 2 * vector>(memory + done, packed + done);
    done += 2 * vector;
  }
  if (done + vector < bytes) move<direction, vector>(memory + done, packed + done);
  move<direction, vector>(memory + bytes - vector, packed + bytes - vector);
}

template <std::size_t vector, Direction direction>
[[gnu::always_inline]] inline void move_any(Address memory, Address packed, std::size_t bytes) {
  if (bytes > 32) {
    if (bytes <= 64) return move_ends<vector, direction, 32>(memory, packed, bytes);
    if (bytes <= 128) return move_ends<vector, direction, 64>(memory, packed, bytes);
    return move_long<vector, direction>(memory, packed, bytes);
  }
  if (bytes >= 16) return move_ends<vector, direction, 16>(memory, packed, bytes);
  if (bytes >= 8) return move_ends<vector, direction, 8>(memory, packed, bytes);
  if (bytes >= 4) return move_ends<vector, direction, 4>(memory, packed, bytes);
  if (bytes >= 2) return move_ends<vector, direction, 2>(memory, packed, bytes);
  move<direction, 1>(memory, packed);
}

/// Blocks of one width that `move_ends<head, tail>` covers, or with a `head` of 0, of any greater width.
template <std::size_t head, std::size_t tail>
struct EqualBlocks {
  template <std::size_t vector, Direction direction, class Places>
  [[gnu::always_inline]] static void run(const std::size_t width, const Places places, Address packed) {
    if constexpr (vector > 16 && head > 0 && direction == Direction::unpack && std::is_same_v<Places, Strided>) {
      // Rows a multiple of a page apart all miss one cache set, and some processors then take narrow stores faster.
      if (places.stride % 4096 == 0) return run<16, direction>(width, places, packed);
    }
    for (std::size_t r = 0; r < places.rows; ++r) {
      const Places row = places.row(r);
      for (std::size_t i = 0; i < row.count; ++i, packed += width) {
        if constexpr (head == 0) {
          move_long<vector, direction>(row[i], packed, width);
        } else {
          move_ends<vector, direction, head, tail>(row[i], packed, width);
        }
      }
    }
  }
};

struct BlockList {
  template <std::size_t vector, Direction direction, class Places>
  [[gnu::always_inline]] static void run(const std::span<const Piece> blocks, const Places places, Address packed) {
    for (std::size_t r = 0; r < places.rows; ++r) {
      for (std::size_t i = 0; i < places.count; ++i) {
        const Address memory = places.row(r)[i];
        for (const Piece& block : blocks) {
          const std::size_t bytes = block.size;
          move_any<vector, direction>(memory + block.offset, packed, bytes);
          packed += bytes;
        }
      }
    }
  }
};

template <std::size_t head>
Kernel<std::size_t> equal_blocks_from(std::size_t width, InstructionSet instructions) {
  if constexpr (head >= 256) {
    return dispatch<std::size_t, EqualBlocks<0, 0>>(instructions);
  } else {
    if (width <= head + 8) return dispatch<std::size_t, EqualBlocks<head, 8>>(instructions);
    if (width <= head + 16) return dispatch<std::size_t, EqualBlocks<head, 16>>(instructions);
    if (width <= head + 32) return dispatch<std::size_t, EqualBlocks<head, 32>>(instructions);
    return equal_blocks_from<head + 32>(width, instructions);
  }
}

}  // namespace

Kernel<std::size_t> block_kernel(std::size_t width, InstructionSet instructions) {
  return equal_blocks_from<widest_programmed_block>(width, instructions);
}

Kernel<std::span<const Piece>> block_list_kernel(InstructionSet instructions) {
  return dispatch<std::span<const Piece>, BlockList>(instructions);
}

}  // namespace verbatim::datatype
