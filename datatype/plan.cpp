// Chooses a kernel for each shape of a normal form.
#include "datatype/plan.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "datatype/kernels/blocks.hpp"

namespace verbatim::datatype {
namespace {

constexpr std::size_t longest_program = 24;
/// Unequal blocks are cut into equal ones if that makes at most this many of each, on average. Copying a few more
/// blocks is cheaper than mispredicting the length of each.
constexpr std::int64_t max_cuts = 4;

class Planner {
 public:
  Planner(const NormalForm& form, InstructionSet instructions, std::deque<Step>& steps)
      : form_(form), instructions_(instructions), steps_(steps) {
    // A node refers only to earlier ones, so this needs no recursion.
    for (const Node& node : form.nodes) {
      Step step = node.is_loop() ? loop(node.pieces[0], node.count, node.stride) : list(node);
      step.program = program_for({0, node.size, static_cast<NodeId>(node_steps_.size())});
      node_steps_.push_back(keep(std::move(step)));
    }
  }

  Step loop(const Piece& body, std::size_t count, std::int64_t stride) {
    Step step{.kind = Step::Kind::loop,
              .size = count * body.size,
              .body = step_of(body),
              .count = count,
              .stride = static_cast<std::size_t>(stride)};
    step.cell = crosswise_cell(body, step.stride);
    if (step.cell > 0) {
      step.tile_kernel = tile_kernel(step.cell, step.stride);
    } else if (step.body->program && count >= shortest_squeeze) {
      step.squeeze = Squeeze::compile(blocks_of(body.at(0)), stride, instructions_);
    }
    return step;
  }

 private:
  const Step* step_of(const Piece& piece) { return piece.is_block() ? block(piece.size) : node_steps_[piece.node]; }
  const Step* keep(Step step) { return &steps_.emplace_back(std::move(step)); }

  const Step* block(std::int64_t width) {
    const Step*& known = block_steps_[width];
    if (known) return known;
    Step step{.kind = Step::Kind::block, .size = static_cast<std::size_t>(width)};
    if (step.size <= widest_programmed_block) {
      step.program = Program::compile(std::array{Piece{0, width}}, Pass::max_moves, instructions_);
    } else {
      step.block_kernel = block_kernel(step.size, instructions_);
    }
    return known = keep(std::move(step));
  }

  /// The width of the cells of `column` if copies of it that lie `spacing` apart should be copied in tiles, else 0.
  std::size_t crosswise_cell(const Piece& column, std::size_t spacing) {
    const Step* step = step_of(column);
    if (spacing > widest_column_spacing || step->is_leaf()) return 0;
    for (; step->body; step = step->body) {
      if (step->kind == Step::Kind::loop && magnitude(step->stride) <= spacing) return 0;
    }
    return step->kind == Step::Kind::block && step->size <= spacing ? step->size : 0;
  }

  Step list(const Node& node) {
    const std::span<const Piece> pieces = node.pieces;
    if (std::ranges::all_of(pieces, &Piece::is_block)) return blocks(pieces, node.starts);
    if (std::ranges::all_of(pieces, [&](const Piece& piece) { return piece.has_shape_of(pieces[0]); })) {
      if (auto step = index(pieces, pieces[0])) return std::move(*step);
    }
    Step step{.kind = Step::Kind::sequence, .size = static_cast<std::size_t>(node.size)};
    for (std::size_t first = 0, length = 0; first < pieces.size(); first += length) {
      const std::span rest = pieces.subspan(first);
      length = std::max<std::size_t>(1, std::ranges::find_if_not(rest, &Piece::is_block) - rest.begin());
      const auto start = static_cast<std::size_t>(node.starts[first]);
      if (length == 1) {
        step.items.push_back({start, static_cast<std::size_t>(rest[0].offset), step_of(rest[0])});
      } else {
        step.items.push_back(
            {start, 0, keep(blocks(rest.first(length), std::span(node.starts).subspan(first, length)))});
      }
    }
    return step;
  }

  Step blocks(std::span<const Piece> pieces, std::span<const std::int64_t> starts) {
    const std::int64_t size = starts.back() + pieces.back().size - starts.front();
    std::int64_t width = pieces[0].size;
    for (const Piece& piece : pieces) {
      if (piece.size != width) width = std::gcd(width, piece.size);
    }
    if (size / width <= max_cuts * std::ssize(pieces)) {
      if (auto step = index(pieces, {0, width})) return std::move(*step);
    }
    return {.kind = Step::Kind::block_list,
            .size = static_cast<std::size_t>(size),
            .blocks = pieces,
            .starts = starts,
            .block_list_kernel = block_list_kernel(instructions_)};
  }

  /// The pieces as copies of `unit`. Empty if an offset needs more than the 32 bits that keep the list small.
  std::optional<Step> index(std::span<const Piece> pieces, const Piece& unit) {
    Step step{.kind = Step::Kind::index, .body = step_of(unit)};
    step.offsets.reserve(pieces.size());
    for (const Piece& piece : pieces) {
      for (std::int64_t done = 0; done < piece.size; done += unit.size) {
        if (!std::in_range<std::int32_t>(piece.offset + done)) return std::nullopt;
        step.offsets.push_back(static_cast<std::int32_t>(piece.offset + done));
      }
    }
    step.count = step.offsets.size();
    step.size = step.count * unit.size;
    return step;
  }

  std::optional<Program> program_for(const Piece& piece) const {
    // A loop over one block has a kernel of its own, which only a single pass can beat.
    const Node* as_loop = form_.loop(piece);
    const std::size_t max_moves = as_loop && as_loop->pieces[0].is_block() ? Pass::max_moves : longest_program;
    if (std::cmp_greater(form_.blocks(piece), max_moves)) return std::nullopt;
    return Program::compile(blocks_of(piece), max_moves, instructions_);
  }

  std::vector<Piece> blocks_of(const Piece& piece) const {
    std::vector<Piece> flat;
    form_.flatten(piece, flat);
    merge_touching_blocks(flat);
    return flat;
  }

  const NormalForm& form_;
  InstructionSet instructions_;
  std::deque<Step>& steps_;
  std::vector<const Step*> node_steps_;
  std::unordered_map<std::int64_t, const Step*> block_steps_;
};

}  // namespace

Plan::Plan(const NormalForm& form, InstructionSet instructions) : first_byte_(form.root.offset) {
  const Piece& root = form.root;
  if (root.size == 0 || (root.is_block() && root.size == form.extent)) return;
  // Where each element carries on the loop of the one before, the two loops are one.
  const Node* loop = form.loop(root);
  const bool carries_on = loop && spans(loop->count, loop->stride, form.extent);
  const Piece& body = carries_on ? loop->pieces[0] : root;
  elements_ =
      Planner(form, instructions, steps_).loop(body, SIZE_MAX / body.size, carries_on ? loop->stride : form.extent);
}

}  // namespace verbatim::datatype
