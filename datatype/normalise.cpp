// From a type tree to its normal form.
#include <algorithm>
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
    const bool by_element = is_index_list(type);
    std::vector<Piece> pieces;
    pieces.reserve(type.parts().size());
    for (const Part& part : type.parts()) {
      const Piece element = piece_of(*part.type);
      const Piece first = element.at(element.offset + part.displacement);
      const std::int64_t extent = part.type->extent();
      if (by_element && !(element.is_block() && element.size == extent)) {
        for (std::int64_t i = 0; i < part.count; ++i) pieces.push_back(first.at(first.offset + i * extent));
      } else {
        pieces.push_back(builder_.repeat(first, part.count, extent));
      }
    }
    return pieces;
  }

  /// Whether the type is a list of indices in which neighbours were joined into short parts of unequal length.
  static bool is_index_list(const Type& type) {
    const std::span<const Part> parts = type.parts();
    const Part& first = parts[0];
    return std::ranges::all_of(parts, [&](const Part& part) { return part.type == first.type; }) &&
           std::ranges::any_of(parts, [&](const Part& part) { return part.count != first.count; }) &&
           type.size() / first.type->size() <= short_part * std::ssize(parts);
  }

  FormBuilder builder_;
  std::unordered_map<const Type*, Piece> known_;
};

}  // namespace

NormalForm normalise(const Type& type) { return Normaliser().run(type); }

}  // namespace verbatim::datatype
