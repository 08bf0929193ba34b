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
  NormalForm run(const Type& type) {
    return builder_.finish(type.size() == 0 ? Piece{} : piece_of(type), type.extent());
  }

 private:
  Piece piece_of(const Type& type) {
    if (type.scalar()) return {0, type.size()};
    // A type may be used many times at each level, and must be visited once.
    if (const auto known = known_.find(&type); known != known_.end()) return known->second;
    const Piece piece = builder_.repeat(builder_.concatenate(pieces_of(type)), type.repeats(), type.stride());
    known_.emplace(&type, piece);
    return piece;
  }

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
