// From a type tree to its normal form.
#include <algorithm>
#include <functional>
#include <unordered_map>
#include <utility>

#include "datatype/form_builder.hpp"
#include "datatype/normal_form.hpp"
#include "datatype/type.hpp"

namespace verbatim::datatype {
namespace {

/// Parts of one type that are at most this long on average are listed element by element.
constexpr std::int64_t short_part = 4;

class Normaliser {
 public:
  NormalForm run(const Type& root) {
    if (root.size() == 0) return builder_.finish({}, root.extent());
    // Each type comes after its parts, and once, however often it is used.
    std::vector<std::pair<const Type*, std::size_t>> path;
    if (!root.scalar()) path.emplace_back(&root, 0);
    while (!path.empty()) {
      auto& [type, next_part] = path.back();
      const Parts& parts = type->parts();
      if (next_part < parts.types.size()) {
        const bool is_used = parts.types.size() == 1 || parts.count(next_part) > 0;
        const Type& part = *parts.types[next_part++];
        if (is_used && !part.scalar() && part.size() > 0 && !known_.contains(&part)) path.emplace_back(&part, 0);
        continue;
      }
      known_.emplace(type, builder_.repeat(builder_.concatenate(pieces_of(*type)), type->repeats(), type->stride()));
      path.pop_back();
    }
    return builder_.finish(piece_of(root), root.extent());
  }

 private:
  Piece piece_of(const Type& type) const { return type.scalar() ? Piece{0, type.size()} : known_.at(&type); }

  std::vector<Piece> pieces_of(const Type& type) {
    const Parts& parts = type.parts();
    const bool by_element = is_index_list(type);
    std::vector<Piece> pieces;
    pieces.reserve(parts.size());
    const Type* element_type = nullptr;
    Piece element;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::int64_t count = parts.count(i);
      if (count == 0 || parts.type(i).size() == 0) continue;
      if (std::exchange(element_type, &parts.type(i)) != &parts.type(i)) element = piece_of(*element_type);
      const std::int64_t offset = element.offset + parts.displacements[i];
      const std::int64_t extent = element_type->extent();
      if (element.is_block() && element.size == extent) {
        pieces.emplace_back() = {offset, count * extent};
      } else if (by_element) {
        for (std::int64_t copy = 0; copy < count; ++copy) pieces.push_back(element.at(offset + copy * extent));
      } else {
        pieces.push_back(builder_.repeat(element.at(offset), count, extent));
      }
    }
    return pieces;
  }

  /// Whether the type is a list of indices in which neighbours were joined into short parts of unequal length.
  static bool is_index_list(const Type& type) {
    const Parts& parts = type.parts();
    return std::ranges::adjacent_find(parts.types, std::not_equal_to()) == parts.types.end() &&
           std::ranges::adjacent_find(parts.counts, std::not_equal_to()) != parts.counts.end() &&
           type.size() / parts.type(0).size() <= short_part * std::ssize(parts);
  }

  FormBuilder builder_;
  std::unordered_map<const Type*, Piece> known_;
};

}  // namespace

NormalForm normalise(const Type& type) { return Normaliser().run(type); }

}  // namespace verbatim::datatype
