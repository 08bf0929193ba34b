#include "datatype/kernels/program.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <utility>

namespace verbatim::datatype {
namespace {

constexpr std::size_t widest_move = 16;

/// The loop for a pass whose moves have these widths. The offsets are run-time values, so one loop serves every
/// struct with such fields.
template <std::size_t... widths>
struct PassLoop {
  template <Direction direction, class Places>
  static void run(const Pass& pass, const Places& places, Address packed) {
    run<direction>(pass, Places(places), packed, std::make_index_sequence<sizeof...(widths)>());
  }

  // Everything is copied to locals, because as far as the compiler knows any store could change the originals.
  template <Direction direction, class Places, std::size_t... n>
  static void run(const Pass& pass, const Places places, Address packed, std::index_sequence<n...>) {
    const std::array in_memory{pass.moves[n].memory - pass.moves[0].memory...};
    const std::array in_packed{pass.moves[n].packed - pass.moves[0].packed...};
    const std::size_t pitch = pass.pitch;
    const std::size_t first = pass.moves[0].memory;
    packed += pass.moves[0].packed;
    for (std::size_t r = 0; r < places.rows; ++r) {
      Places row = places.row(r);
      row.address += first;
      for (std::size_t i = 0; i < row.count; ++i, packed += pitch) {
        const Address memory = row[i];
        (move<direction, widths>(memory + in_memory[n], packed + in_packed[n]), ...);
      }
    }
  }
};

/// A single move is always the whole shape. Its loop is unrolled, since counting would cost as much as copying.
template <std::size_t width>
struct PassLoop<width> {
  template <Direction direction, class Places>
  static void run(const Pass&, const Places& all, Address packed) {
    const Places places = all;
    for (std::size_t r = 0; r < places.rows; ++r) {
      Places row = places.row(r);
      while (row.count >= 8) take<direction, 8>(row, packed);
      if (row.count == 0) continue;
      if (row.count >= 4) take<direction, 4>(row, packed);
      if (row.count >= 2) take<direction, 2>(row, packed);
      if (row.count >= 1) take<direction, 1>(row, packed);
    }
  }

  template <Direction direction, std::size_t count, class Places>
  [[gnu::always_inline]] static void take(Places& row, Address& packed) {
    if constexpr (direction == Direction::pack && width == 8 && count > 1) {
      // Stores are scarcer than loads, so two values share one.
#pragma GCC unroll 4
      for (std::size_t i = 0; i < count; i += 2) {
        std::uint64_t first = 0, second = 0;
        load(first, row[i]);
        load(second, row[i + 1]);
        store(Vector<16, std::uint64_t>{first, second}, packed + i * width);
      }
    } else {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < count; ++i) move<direction, width>(row[i], packed + i * width);
    }
    row = row.slice(count, row.count - count);
    packed += count * width;
  }
};

/// Turns the widths of the moves, which never grow, into template arguments one by one.
template <std::size_t candidate = widest_move, std::size_t... chosen>
Kernel<Pass> kernel_for(std::span<const Move> moves) {
  if constexpr (candidate > 1) {
    if (moves[0].width < candidate) return kernel_for<candidate / 2, chosen...>(moves);
  }
  if constexpr (sizeof...(chosen) + 1 < Pass::max_moves) {
    if (moves.size() > 1) return kernel_for<candidate, chosen..., candidate>(moves.subspan(1));
  }
  return Kernel<Pass>::of<PassLoop<chosen..., candidate>>();
}

}  // namespace

std::optional<Program> Program::compile(std::span<const Piece> blocks, std::size_t max_moves,
                                        InstructionSet instructions) {
  std::vector<Move> moves;
  std::size_t pitch = 0;
  for (const Piece& block : blocks) {
    const auto size = static_cast<std::size_t>(block.size);
    const std::size_t widest = std::min(widest_move, std::bit_floor(size));
    for (std::size_t done = 0; done < size; done += widest) {
      if (moves.size() == max_moves) return std::nullopt;
      // An odd remainder takes one wider move that overlaps the one before.
      const std::size_t width = std::min(widest, std::bit_ceil(size - done));
      const std::size_t start = std::min(done, size - width);
      moves.push_back({width, block.offset + start, pitch + start});
    }
    pitch += size;
  }

  Program program;
  if (moves.size() > Pass::max_moves) program.sieve_ = Sieve::compile(blocks, moves.size(), instructions);
  std::span<Move> rest = moves;
  // The moves are shared out evenly, so that no pass of several is left with a single one.
  for (std::size_t passes = (moves.size() + Pass::max_moves - 1) / Pass::max_moves; passes > 0; --passes) {
    const std::span<Move> share = rest.first(rest.size() / passes);
    rest = rest.subspan(share.size());
    std::ranges::sort(share, std::less(), [](const Move& move) { return std::pair(-move.width, move.packed); });
    Pass& pass = program.passes_.emplace_back(Pass{{}, pitch, kernel_for(share)});
    std::ranges::copy(share, pass.moves.begin());
  }
  return program;
}

}  // namespace verbatim::datatype
