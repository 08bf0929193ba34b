#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "datatype/normal_form.hpp"

namespace verbatim::datatype {

/// Combines pieces into the simplest piece that has the same bytes in the same order. Equal shapes get equal node
/// ids, so comparing two shapes takes constant time and every rule is linear in the pieces it is given.
class FormBuilder {
 public:
  Piece repeat(const Piece& piece, std::int64_t count, std::int64_t stride);
  /// At least one piece, and none of them empty.
  Piece concatenate(std::vector<Piece> pieces);
  /// The form of `root`, with only the nodes that it uses, in an order that depends on its shape alone.
  NormalForm finish(Piece root, std::int64_t extent);

 private:
  Piece intern(Node node);
  Piece list(std::vector<Piece> pieces);
  std::optional<Piece> as_loop(std::span<const Piece> pieces);
  std::optional<Piece> as_equal_groups(std::span<const Piece> pieces);
  bool flatten_small_pieces(std::vector<Piece>& pieces) const;
  bool roll_up_stretches(std::vector<Piece>& pieces);
  std::vector<Piece> spliced_pieces(const Node& node) const;
  Piece move_into(NormalForm& result, const Piece& piece, std::vector<NodeId>& new_ids);

  NormalForm form_;
  std::unordered_multimap<std::uint64_t, NodeId> ids_by_hash_;
};

}  // namespace verbatim::datatype
