#include "datatype/normal_form.hpp"

#include <utility>

#include "datatype/type.hpp"

namespace verbatim::datatype {
namespace {

// Each constructor adds at most one list. Any further level doubles the size, which has only 63 bits.
constexpr int max_depth = max_nesting + 2 * 64;

}  // namespace

Piece NormalForm::add(Node node) {
  node.starts.clear();
  node.starts.reserve(node.pieces.size());
  node.size = node.runs = node.blocks = node.end = node.depth = 0;
  node.bounds = bounds(node.pieces.front());
  for (const Piece& piece : node.pieces) {
    const bool touches_previous = node.size > 0 && piece.offset == node.end;
    node.starts.push_back(node.size);
    node.size = checked_add(node.size, piece.size);
    node.runs += runs(piece) - (touches_previous ? 1 : 0);
    node.blocks += blocks(piece);
    node.end = end(piece);
    node.bounds = node.bounds.joined(bounds(piece));
    if (!piece.is_block()) node.depth = std::max(node.depth, nodes[piece.node].depth + 1);
  }
  node.size = checked_multiply(node.size, node.count);
  node.runs = node.runs * node.count - (node.stride == node.end ? node.count - 1 : 0);
  node.blocks *= node.count;
  node.end = checked_add(node.end, checked_multiply(node.count - 1, node.stride));
  node.bounds = node.bounds.repeated(node.count, node.stride);
  node.bounds.extent();  // Throws unless the difference of any two offsets fits.
  if (node.depth > max_depth) throw Error(Error::Cause::too_deep, "the layout nests too deep");

  nodes.push_back(std::move(node));
  return {0, nodes.back().size, static_cast<NodeId>(nodes.size() - 1)};
}

void NormalForm::flatten(const Piece& piece, std::vector<Piece>& out) const {
  if (piece.is_block()) return out.push_back(piece);
  const Node& node = nodes[piece.node];
  for (std::int64_t i = 0; i < node.count; ++i) {
    for (const Piece& inner : node.pieces) flatten(inner.at(piece.offset + i * node.stride + inner.offset), out);
  }
}

bool merge_touching_blocks(std::vector<Piece>& pieces) {
  std::size_t kept = 0;
  for (const Piece& piece : pieces) {
    Piece* last = kept > 0 ? &pieces[kept - 1] : nullptr;
    if (last && last->is_block() && piece.is_block() && last->offset + last->size == piece.offset) {
      last->size += piece.size;
    } else {
      pieces[kept++] = piece;
    }
  }
  const bool merged = kept < pieces.size();
  pieces.resize(kept);
  return merged;
}

}  // namespace verbatim::datatype
