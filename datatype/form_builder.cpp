#include "datatype/form_builder.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace verbatim::datatype {
namespace {

/// A whole type with at most this many blocks is rebuilt from them, so that its spelling cannot matter.
constexpr std::int64_t small_type_blocks = 64;
/// In a list of unlike pieces, one with at most this many blocks is replaced by them.
constexpr std::int64_t small_piece_blocks = 8;
/// The longest pattern that is looked for at irregular places.
constexpr std::size_t longest_group = 16;
/// Loops inside a list must shorten it by this factor to be worth a change of kernel at each one.
constexpr std::size_t stretch_gain = 8;
/// Above this depth, each level of a finished form at least doubles the size. That bounds every recursion over it.
constexpr int free_depth = 16;

bool all_alike(std::span<const Piece> pieces) {
  return std::ranges::all_of(pieces, [&](const Piece& piece) { return piece.has_shape_of(pieces[0]); });
}

/// Whether every `length` pieces are a shifted copy of the first `length`.
bool splits_into_copies(std::span<const Piece> pieces, std::size_t length) {
  for (std::size_t start = length; start < pieces.size(); start += length) {
    for (std::size_t i = 0; i < length; ++i) {
      const Piece& piece = pieces[start + i];
      if (!piece.has_shape_of(pieces[i])) return false;
      if (piece.offset - pieces[start].offset != pieces[i].offset - pieces[0].offset) return false;
    }
  }
  return true;
}

/// Whether those copies are evenly spaced too.
bool has_period(std::span<const Piece> pieces, std::size_t period) {
  const std::int64_t stride = pieces[period].offset - pieces[0].offset;
  for (std::size_t i = period; i < pieces.size(); ++i) {
    const Piece& earlier = pieces[i - period];
    if (!pieces[i].has_shape_of(earlier) || pieces[i].offset - earlier.offset != stride) return false;
  }
  return true;
}

std::uint64_t hash_of(const Node& node) {
  std::uint64_t hash = 0;
  const auto mix = [&](std::uint64_t value) { hash = (hash ^ value ^ (hash >> 29)) * 0x9e3779b97f4a7c15; };
  mix(node.count);
  mix(node.stride);
  for (const Piece& piece : node.pieces) {
    mix(piece.offset);
    mix(piece.is_block() ? piece.size : ~std::uint64_t{piece.node});
  }
  return hash;
}

/// Evenly spaced copies of one piece.
struct Stretch {
  Piece first;
  std::int64_t count = 1;
  std::int64_t stride = 0;

  /// Takes in `next` if it carries on where this ends.
  bool absorb(const Stretch& next) {
    if (!next.first.has_shape_of(first)) return false;
    const std::int64_t distance = next.first.offset - first.offset;
    const std::int64_t step = count > 1 ? stride : distance;
    if (!spans(count, step, distance) || (next.count > 1 && next.stride != step)) return false;
    count += next.count;
    stride = step;
    return true;
  }
};

}  // namespace

Piece FormBuilder::intern(Node node) {
  const std::uint64_t hash = hash_of(node);
  for (auto [entry, last] = ids_by_hash_.equal_range(hash); entry != last; ++entry) {
    const Node& known = form_.nodes[entry->second];
    if (known.count == node.count && known.stride == node.stride && known.pieces == node.pieces) {
      return {0, known.size, entry->second};
    }
  }
  const Piece piece = form_.add(std::move(node));
  ids_by_hash_.emplace(hash, piece.node);
  return piece;
}

Piece FormBuilder::repeat(const Piece& piece, std::int64_t count, std::int64_t stride) {
  if (count == 1) return piece;
  if (piece.is_block() && stride == piece.size) return {piece.offset, piece.size * count};
  if (const Node* inner = form_.loop(piece); inner && spans(inner->count, inner->stride, stride)) {
    return intern({inner->pieces, inner->count * count, inner->stride}).at(piece.offset);
  }
  return intern({{piece.at(0)}, count, stride}).at(piece.offset);
}

Piece FormBuilder::concatenate(std::vector<Piece> pieces) {
  if (pieces.size() == 1) return pieces[0];
  // Patterns are sought before blocks merge, because a merge across two repeats would hide them.
  if (const auto loop = as_loop(pieces)) return *loop;
  if (const auto groups = as_equal_groups(pieces)) return *groups;
  if (flatten_small_pieces(pieces) || merge_touching_blocks(pieces)) return concatenate(std::move(pieces));
  if (roll_up_stretches(pieces)) {
    if (pieces.size() == 1) return pieces[0];
    if (const auto loop = as_loop(pieces)) return *loop;
  }
  return list(std::move(pieces));
}

Piece FormBuilder::list(std::vector<Piece> pieces) {
  const std::int64_t origin = pieces[0].offset;
  for (Piece& piece : pieces) piece.offset -= origin;
  return intern({std::move(pieces)}).at(origin);
}

/// Only prime counts need trying: a longer loop is found factor by factor, and `repeat` fuses the factors.
std::optional<Piece> FormBuilder::as_loop(std::span<const Piece> pieces) {
  const auto loop_with = [&](std::size_t period) {
    const Piece body = concatenate({pieces.begin(), pieces.begin() + static_cast<std::ptrdiff_t>(period)});
    return repeat(body, static_cast<std::int64_t>(pieces.size() / period), pieces[period].offset - pieces[0].offset);
  };
  if (has_period(pieces, 1)) return loop_with(1);
  for (std::size_t rest = pieces.size(), factor = 2; rest > 1; ++factor) {
    if (factor * factor > rest) factor = rest;
    if (rest % factor != 0) continue;
    if (has_period(pieces, pieces.size() / factor)) return loop_with(pieces.size() / factor);
    while (rest % factor == 0) rest /= factor;
  }
  return std::nullopt;
}

/// Finds one short pattern at irregular places, such as the fields of chosen particles.
std::optional<Piece> FormBuilder::as_equal_groups(std::span<const Piece> pieces) {
  for (std::size_t length = 2; length <= longest_group && 2 * length < pieces.size(); ++length) {
    if (pieces.size() % length != 0 || !splits_into_copies(pieces, length)) continue;
    const Piece group = concatenate({pieces.begin(), pieces.begin() + static_cast<std::ptrdiff_t>(length)});
    std::vector<Piece> groups;
    groups.reserve(pieces.size() / length);
    for (std::size_t start = 0; start < pieces.size(); start += length)
      groups.push_back(group.at(pieces[start].offset));
    return concatenate(std::move(groups));
  }
  return std::nullopt;
}

bool FormBuilder::flatten_small_pieces(std::vector<Piece>& pieces) const {
  const auto is_small = [&](const Piece& piece) {
    return !piece.is_block() && form_.blocks(piece) <= small_piece_blocks;
  };
  if (all_alike(pieces) || std::ranges::none_of(pieces, is_small)) return false;
  std::vector<Piece> flat;
  for (const Piece& piece : pieces) {
    if (is_small(piece)) {
      form_.flatten(piece, flat);
    } else {
      flat.push_back(piece);
    }
  }
  pieces = std::move(flat);
  return true;
}

/// Turns the evenly spaced stretches of a list into loops, and joins loops that continue each other.
bool FormBuilder::roll_up_stretches(std::vector<Piece>& pieces) {
  const bool has_loops = std::ranges::any_of(pieces, [&](const Piece& piece) { return form_.loop(piece); });
  const std::size_t most = has_loops ? pieces.size() - 1 : pieces.size() / stretch_gain;
  std::vector<Stretch> stretches;
  for (const Piece& piece : pieces) {
    const Node* loop = form_.loop(piece);
    const Stretch next = loop ? Stretch{loop->pieces[0].at(piece.offset), loop->count, loop->stride} : Stretch{piece};
    if (!stretches.empty() && stretches.back().absorb(next)) continue;
    if (stretches.size() == most) return false;
    stretches.push_back(next);
  }
  pieces.clear();
  for (const Stretch& stretch : stretches) pieces.push_back(repeat(stretch.first, stretch.count, stretch.stride));
  return true;
}

NormalForm FormBuilder::finish(Piece root, std::int64_t extent) {
  if (!root.is_block() && form_.blocks(root) <= small_type_blocks) {
    std::vector<Piece> blocks;
    form_.flatten(root, blocks);
    merge_touching_blocks(blocks);
    root = concatenate(std::move(blocks));
  }
  NormalForm result;
  std::vector<NodeId> new_ids(form_.nodes.size(), no_node);
  result.root = move_into(result, root, new_ids);
  result.extent = extent;
  return result;
}

/// The pieces of a node, with any deep list that holds most of its bytes replaced by that list's own pieces.
std::vector<Piece> FormBuilder::spliced_pieces(const Node& node) const {
  std::vector<Piece> spliced;
  std::vector<Piece> waiting(node.pieces.rbegin(), node.pieces.rend());
  while (!waiting.empty()) {
    const Piece piece = waiting.back();
    waiting.pop_back();
    if (piece.is_block() || form_.loop(piece) || form_.nodes[piece.node].depth <= free_depth ||
        piece.size <= node.size / 2) {
      spliced.push_back(piece);
      continue;
    }
    for (const Piece& inner : form_.nodes[piece.node].pieces | std::views::reverse) {
      waiting.push_back(inner.at(piece.offset + inner.offset));
    }
  }
  return spliced;
}

Piece FormBuilder::move_into(NormalForm& result, const Piece& piece, std::vector<NodeId>& new_ids) {
  if (piece.is_block()) return piece;
  if (new_ids[piece.node] == no_node) {
    Node& built = form_.nodes[piece.node];
    // A deep node stays where it is, since another may splice it in.
    const bool is_deep = built.depth > free_depth;
    Node node = is_deep ? Node{spliced_pieces(built), built.count, built.stride} : std::move(built);
    for (Piece& inner : node.pieces) inner = move_into(result, inner, new_ids);
    new_ids[piece.node] = static_cast<NodeId>(result.nodes.size());
    if (is_deep) {
      result.add(std::move(node));
    } else {
      result.nodes.push_back(std::move(node));
    }
  }
  return {piece.offset, piece.size, new_ids[piece.node]};
}

}  // namespace verbatim::datatype
