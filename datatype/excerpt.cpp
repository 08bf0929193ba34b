#include "datatype/excerpt.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "datatype/form_builder.hpp"

namespace verbatim::datatype {
namespace {

/// Each cut takes the packed bytes from `from` up to `to` of a piece of the old form, and gives a piece of the new.
class Cutter {
 public:
  explicit Cutter(const NormalForm& form) : form_(form) {}

  NormalForm run(std::int64_t from, std::int64_t to) {
    NormalForm result = builder_.finish(cut_loop(form_.root, form_.extent, from, to), 0);
    result.extent = result.bounds(result.root).extent();
    return result;
  }

 private:
  Piece cut(const Piece& piece, std::int64_t from, std::int64_t to) {
    if (piece.is_block()) return {piece.offset + from, to - from};
    const bool is_whole = to - from == piece.size;
    if (is_whole && copied_.contains(piece.node)) return shifted(copied_[piece.node], piece.offset);
    const Node& node = form_.nodes[piece.node];
    const Piece part = node.is_loop() ? cut_loop(node.pieces[0], node.stride, from, to) : cut_list(node, from, to);
    if (is_whole) copied_[piece.node] = part;
    return shifted(part, piece.offset);
  }

  Piece cut_loop(const Piece& body, std::int64_t stride, std::int64_t from, std::int64_t to) {
    std::vector<Piece> pieces;
    while (from < to) {
      const std::int64_t start = from % body.size;
      const std::int64_t length = std::min(body.size - start, to - from);
      const std::int64_t count = length == body.size ? (to - from) / body.size : 1;
      const Piece first = shifted(cut(body, start, start + length), from / body.size * stride);
      pieces.push_back(builder_.repeat(first, count, stride));
      from += count * length;
    }
    return builder_.concatenate(std::move(pieces));
  }

  Piece cut_list(const Node& node, std::int64_t from, std::int64_t to) {
    std::vector<Piece> pieces;
    for (std::size_t index = node.piece_at(from); index < node.pieces.size() && node.starts[index] < to; ++index) {
      const std::int64_t start = node.starts[index];
      const Piece& piece = node.pieces[index];
      pieces.push_back(cut(piece, std::max(from, start) - start, std::min(to - start, piece.size)));
    }
    return builder_.concatenate(std::move(pieces));
  }

  static Piece shifted(const Piece& piece, std::int64_t by) { return piece.at(piece.offset + by); }

  const NormalForm& form_;
  FormBuilder builder_;
  std::unordered_map<NodeId, Piece> copied_;
};

}  // namespace

NormalForm excerpt(const NormalForm& form, std::int64_t from, std::int64_t size) {
  return Cutter(form).run(from, from + size);
}

}  // namespace verbatim::datatype
