// The address ranges of a layout, for transports that gather and scatter.
#include <algorithm>

#include "datatype/layout.hpp"

namespace verbatim::datatype {
namespace {

/// Each walk starts at byte `from` of a piece's packed stream, and returns false once the request is answered.
class RangeLister {
 public:
  RangeLister(const NormalForm& form, std::size_t bytes, std::span<Range> ranges)
      : form_(form), wanted_(bytes), ranges_(ranges) {}

  bool walk_loop(const Piece& body, std::uintptr_t address, std::size_t count, std::size_t stride, std::size_t from) {
    std::size_t index = from / body.size;
    for (from %= body.size; index < count; ++index, from = 0) {
      if (!walk(body, address + index * stride, from)) return false;
    }
    return true;
  }

  RangeCount listed() const { return listed_; }

 private:
  bool walk(const Piece& piece, std::uintptr_t origin, std::size_t from) {
    const std::uintptr_t address = origin + piece.offset;
    // A parsed layout can spell one run as any number of blocks. Every other node uses up a range, which ends the walk.
    if (form_.runs(piece) == 1) return add(address + from, piece.size - from);
    return walk(form_.nodes[piece.node], address, from);
  }

  bool walk(const Node& node, std::uintptr_t address, std::size_t from) {
    if (node.is_loop()) return walk_loop(node.pieces[0], address, node.count, node.stride, from);
    std::size_t index = node.piece_at(static_cast<std::int64_t>(from));
    for (from -= node.starts[index]; index < node.pieces.size(); ++index, from = 0) {
      if (!walk(node.pieces[index], address, from)) return false;
    }
    return true;
  }

  bool add(std::uintptr_t address, std::size_t length) {
    length = std::min(length, wanted_ - listed_.bytes);
    Range* last = listed_.ranges > 0 ? &ranges_[listed_.ranges - 1] : nullptr;
    if (last && last->address + last->length == address) {
      last->length += length;
    } else if (listed_.ranges < ranges_.size()) {
      ranges_[listed_.ranges++] = {address, length};
    } else {
      return false;
    }
    listed_.bytes += length;
    return listed_.bytes < wanted_;
  }

  const NormalForm& form_;
  std::size_t wanted_;
  std::span<Range> ranges_;
  RangeCount listed_;
};

}  // namespace

RangeCount Layout::list_ranges(std::uintptr_t base, std::size_t offset, std::size_t bytes,
                               std::span<Range> ranges) const {
  if (bytes == 0 || size() == 0 || ranges.empty()) return {};
  if (is_contiguous()) {
    ranges[0] = {base + first_byte() + offset, bytes};
    return {1, bytes};
  }
  RangeLister lister(form_, bytes, ranges);
  lister.walk_loop(form_.root, base, SIZE_MAX, form_.extent, offset);
  return lister.listed();
}

}  // namespace verbatim::datatype
