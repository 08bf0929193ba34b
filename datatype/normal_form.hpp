#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "datatype/bounds.hpp"

namespace verbatim::datatype {

using NodeId = std::uint32_t;
inline constexpr NodeId no_node = ~NodeId{0};

/// `size` data bytes whose first lies at `offset`: one block of consecutive bytes, or a copy of a node.
struct Piece {
  std::int64_t offset = 0;
  std::int64_t size = 0;
  NodeId node = no_node;

  bool is_block() const { return node == no_node; }
  bool has_shape_of(const Piece& other) const { return size == other.size && node == other.node; }
  Piece at(std::int64_t new_offset) const { return {new_offset, size, node}; }
  bool operator==(const Piece&) const = default;
};

/// A loop, which repeats one piece with a stride, or a list of several pieces. The first piece is at offset 0, so
/// two nodes of one shape are equal wherever they lie.
struct Node {
  std::vector<Piece> pieces;
  std::int64_t count = 1;
  std::int64_t stride = 0;

  // The rest follows from the above, and is filled in by `NormalForm::add`.
  /// Where each piece starts in the packed stream.
  std::vector<std::int64_t> starts = {};
  std::int64_t size = 0;
  /// Blocks, where two that touch count as one.
  std::int64_t runs = 0;
  /// Blocks, touching or not.
  std::int64_t blocks = 0;
  /// The offset just past the byte that is packed last.
  std::int64_t end = 0;
  Bounds bounds = {};
  int depth = 0;

  bool is_loop() const { return count > 1; }
  /// The index of the piece of a list that holds the given byte of the packed stream.
  std::size_t piece_at(std::int64_t position) const {
    return position == 0 ? 0 : std::ranges::upper_bound(starts, position) - starts.begin() - 1;
  }
};

/// Where the bytes of a type lie, with all trace of how that was spelled removed. Nodes refer only to earlier
/// nodes, and a shape that occurs twice is stored once.
struct NormalForm {
  std::vector<Node> nodes;
  Piece root;
  std::int64_t extent = 0;

  /// Appends a node and returns it as a piece at offset 0. Throws `Error` if it overflows or nests too deep.
  Piece add(Node node);

  std::int64_t runs(const Piece& piece) const { return piece.is_block() ? 1 : nodes[piece.node].runs; }
  std::int64_t blocks(const Piece& piece) const { return piece.is_block() ? 1 : nodes[piece.node].blocks; }
  std::int64_t end(const Piece& piece) const {
    return checked_add(piece.offset, piece.is_block() ? piece.size : nodes[piece.node].end);
  }
  Bounds bounds(const Piece& piece) const {
    return (piece.is_block() ? Bounds{0, piece.size} : nodes[piece.node].bounds).shifted(piece.offset);
  }
  /// The node of a piece that is a loop, else null.
  const Node* loop(const Piece& piece) const {
    return !piece.is_block() && nodes[piece.node].is_loop() ? &nodes[piece.node] : nullptr;
  }
  /// Appends every block of the piece. Only for pieces that are known to have few.
  void flatten(const Piece& piece, std::vector<Piece>& out) const;
};

/// Joins each block to the one before it where they touch, and says whether any did.
bool merge_touching_blocks(std::vector<Piece>& pieces);

/// Whether `count` steps of `stride` come to `distance`.
inline bool spans(std::int64_t count, std::int64_t stride, std::int64_t distance) {
  std::int64_t product = 0;
  return !__builtin_mul_overflow(count, stride, &product) && product == distance;
}

class Type;
NormalForm normalise(const Type& type);

std::vector<std::byte> encode(const NormalForm& form);
/// Empty if the bytes are malformed. Safe on any input.
std::optional<NormalForm> decode(std::span<const std::byte> bytes);

}  // namespace verbatim::datatype
