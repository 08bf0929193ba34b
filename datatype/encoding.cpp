// The form in which a layout travels. It is a sequence of variable-length signed integers:
//
//   layout = extent, number of nodes, nodes, root piece
//   node   = count, stride, number of pieces, pieces
//   piece  = offset from the previous piece of the node, then the size of a block or -1 - the id of a node
#include <utility>

#include "datatype/normal_form.hpp"

namespace verbatim::datatype {
namespace {

constexpr unsigned digit_bits = 7;
constexpr std::uint64_t more_digits = 1U << digit_bits;

class Writer {
 public:
  void number(std::int64_t value) {
    // The sign goes into the lowest bit, so that small negative numbers are short too.
    std::uint64_t rest = (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
    for (; rest >= more_digits; rest >>= digit_bits) bytes_.push_back(static_cast<std::byte>(rest | more_digits));
    bytes_.push_back(static_cast<std::byte>(rest));
  }

  void piece(const Piece& piece, std::int64_t previous_offset) {
    number(piece.offset - previous_offset);
    number(piece.is_block() ? piece.size : -1 - std::int64_t{piece.node});
  }

  std::vector<std::byte> take() { return std::move(bytes_); }

 private:
  std::vector<std::byte> bytes_;
};

void require(bool holds) {
  if (!holds) throw Error(Error::Cause::bad_argument, "the layout is malformed");
}

class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  NormalForm form() {
    form_.extent = number();
    for (std::int64_t nodes = length(); nodes > 0; --nodes) form_.add(node());
    form_.root = piece(0);
    form_.bounds(form_.root);  // Throws if they overflow.
    require(rest_.empty());
    return std::move(form_);
  }

 private:
  std::int64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += digit_bits) {
      require(!rest_.empty() && shift < 64);
      const auto digit = static_cast<std::uint64_t>(rest_.front());
      rest_ = rest_.subspan(1);
      value |= (digit % more_digits) << shift;
      if (digit < more_digits) return static_cast<std::int64_t>((value >> 1) ^ -(value & 1));
    }
  }

  /// The length of a list, each entry of which takes some of the remaining bytes.
  std::int64_t length() {
    const std::int64_t value = number();
    require(value >= 0 && value <= std::ssize(rest_));
    return value;
  }

  Piece piece(std::int64_t previous_offset) {
    const std::int64_t offset = checked_add(previous_offset, number());
    const std::int64_t shape = number();
    if (shape >= 0) return {offset, shape};
    const std::int64_t id = -1 - shape;
    require(id < std::ssize(form_.nodes));
    return {offset, form_.nodes[id].size, static_cast<NodeId>(id)};
  }

  Node node() {
    Node result;
    result.count = number();
    result.stride = number();
    const std::int64_t pieces = length();
    require(result.is_loop() ? pieces == 1 : result.count == 1 && result.stride == 0 && pieces > 1);
    for (std::int64_t i = 0; i < pieces; ++i) {
      result.pieces.push_back(piece(i == 0 ? 0 : result.pieces.back().offset));
      require(result.pieces.back().size > 0);
    }
    require(result.pieces[0].offset == 0);
    return result;
  }

  std::span<const std::byte> rest_;
  NormalForm form_;
};

}  // namespace

std::vector<std::byte> encode(const NormalForm& form) {
  Writer writer;
  writer.number(form.extent);
  writer.number(std::ssize(form.nodes));
  for (const Node& node : form.nodes) {
    writer.number(node.count);
    writer.number(node.stride);
    writer.number(std::ssize(node.pieces));
    std::int64_t previous_offset = 0;
    for (const Piece& piece : node.pieces) writer.piece(piece, std::exchange(previous_offset, piece.offset));
  }
  writer.piece(form.root, 0);
  return writer.take();
}

std::optional<NormalForm> decode(std::span<const std::byte> bytes) {
  try {
    return Reader(bytes).form();
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace verbatim::datatype
