// Turns a Fortran array section into a datatype. A program's count and datatype describe the section's bytes as if they
// were consecutive.
#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "lib/api/arguments.hpp"
#include "lib/api/bindings.hpp"

namespace verbatim::api {
namespace {

using datatype::Part;
using datatype::Type;
using datatype::TypePtr;

/// The first `count` pieces of the section, whose runs hold whole pieces. Null if it must tile and cannot.
TypePtr first_pieces(const Section& section, const TypePtr& piece, std::int64_t count, bool tiles) {
  // A slab is what one step along a dimension passes.
  std::vector<std::int64_t> pieces_in_slab{section.run / piece->extent()};
  std::vector<TypePtr> slabs{Type::contiguous(pieces_in_slab[0], piece)};
  for (int index = 0; index + 1 < section.rank; ++index) {
    const auto [length, stride] = section.dimensions[index];
    pieces_in_slab.push_back(pieces_in_slab.back() * length);
    slabs.push_back(Type::hvector(length, 1, stride, slabs.back()));
  }
  if (tiles && count % pieces_in_slab.back() != 0) return nullptr;

  std::vector<Part> parts;
  std::int64_t place = 0;
  for (int index = section.rank - 1; index >= 0; --index) {
    const std::int64_t steps = count / pieces_in_slab[index], stride = section.dimensions[index].stride;
    if (steps > 0) parts.push_back({Type::hvector(steps, 1, stride, slabs[index]), 1, place});
    place += steps * stride;
    count %= pieces_in_slab[index];
  }
  if (count > 0) parts.push_back({piece, count, place});
  return tiles ? Type::resized(Type::structure(parts), 0, place) : Type::structure(parts);
}

std::int64_t place_of_byte(const Section& section, std::int64_t index) {
  std::int64_t place = index % section.run;
  index /= section.run;
  for (const auto [length, stride] : std::span(section.dimensions).first(section.rank)) {
    place += index % length * stride;
    index /= length;
  }
  return place;
}

/// For a type that cuts across the section's runs. A number that does so itself goes as bytes.
TypePtr listed_scalars(const Section& section, const Datatype& type, std::int64_t count) {
  const TypePtr byte = Type::basic({});
  std::map<const datatype::Scalar*, TypePtr> basics;
  std::vector<Part> parts;
  for_each_scalar(*type.tree, 0, count, [&](const datatype::Scalar& scalar, std::uintptr_t start, std::int64_t length) {
    TypePtr& basic = basics[&scalar];
    if (!basic) basic = Type::basic(scalar);
    const auto first = static_cast<std::int64_t>(start), end = first + length * scalar.size;
    for (std::int64_t at = first; at < end;) {
      const std::int64_t room = std::min(end - at, section.run - at % section.run);
      const std::int64_t into_scalar = (at - first) % scalar.size;
      const bool are_whole = into_scalar == 0 && room >= scalar.size;
      const std::int64_t bytes = are_whole ? room - room % scalar.size : std::min(room, scalar.size - into_scalar);
      parts.push_back({are_whole ? basic : byte, are_whole ? bytes / scalar.size : bytes, place_of_byte(section, at)});
      at += bytes;
    }
  });
  return Type::structure(parts);
}

bool lies_within(const Datatype& type, MPI_Count count, std::int64_t size) {
  std::int64_t last = 0;
  if (__builtin_mul_overflow(count - 1, type.extent, &last) || last > size || last < -size) return false;
  return type.true_lb + std::min<std::int64_t>(last, 0) >= 0 &&
         type.true_lb + type.true_extent + std::max<std::int64_t>(last, 0) <= size;
}

/// The type, or else the predefined one that it is an array of, if the section's runs hold whole ones.
const Datatype* piece_of(const Section& section, const Datatype& type) {
  const auto fits = [&](const Datatype& piece) {
    return piece.true_lb >= 0 && piece.true_lb + piece.true_extent <= piece.extent && section.run % piece.extent == 0;
  };
  if (fits(type)) return &type;
  const bool is_array = type.is_dense && type.true_lb == 0 && type.element && type.element->is_dense;
  return is_array && fits(*type.element) ? type.element : nullptr;
}

Ref<Datatype> committed(TypePtr tree, const Datatype& original) {
  if (!tree) return {};
  auto made = objects::make<Datatype>(std::move(tree));
  made->element = original.element;
  made->commit();
  return made;
}

Ref<Datatype> type_of(const Section& section, MPI_Count count, const Datatype& type, bool tiles) {
  if (!lies_within(type, count, section.size())) return {};
  const Datatype* piece = piece_of(section, type);
  if (!piece) return tiles ? Ref<Datatype>() : committed(listed_scalars(section, type, count), type);

  // A loop sends the same sections again and again, and a peer remembers a layout that it has been sent.
  constexpr std::size_t most_remembered = 1024;
  static auto& known = *new std::map<std::vector<std::int64_t>, Ref<Datatype>>;
  static auto& key = *new std::vector<std::int64_t>;
  key.assign({static_cast<std::int64_t>(type.layout->id()), count, tiles, section.run});
  for (const auto [length, stride] : std::span(section.dimensions).first(section.rank))
    key.insert(key.end(), {length, stride});
  if (const auto found = known.find(key); found != known.end()) return found->second;
  if (known.size() == most_remembered) known.clear();
  const auto pieces = static_cast<std::int64_t>(type.size / piece->size) * count;
  return known[key] = committed(first_pieces(section, piece->tree, pieces, tiles), type);
}

}  // namespace

MPI_Datatype verbatim_type_of_section(const Section& section, MPI_Count count, MPI_Datatype datatype, bool tiles) {
  MPI_Datatype result = datatype;
  enter<When::any_time>("an array section", MPI_COMM_NULL, [&] {
    const auto* type = process().handles.find<Datatype>(datatype);
    if (!type || !type->is_committed || type->size == 0 || count <= 0) return;
    result = MPI_DATATYPE_NULL;
    if (const Ref<Datatype> made = type_of(section, count, *type, tiles)) result = process().handles.give(*made);
  });
  return result;
}

}  // namespace verbatim::api
