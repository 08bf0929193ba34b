#include "lib/io/representation.hpp"

#include <climits>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "lib/objects/error.hpp"
#include "lib/system/text.hpp"

namespace verbatim::io {
namespace {

using datatype::Type;
using datatype::TypePtr;
using objects::Datatype;
using Representations = std::map<std::string, Representation, std::less<>>;

Representations& representations() {
  using enum Representation::Form;
  static auto& all = *new Representations{
      {"native", {"native", native}}, {"internal", {"internal", native}}, {"external32", {"external32", external32}}};
  return all;
}

/// Reads the arguments of a type's constructor in the order of the call.
class RecipeReader {
 public:
  using List = std::vector<std::int64_t>;
  explicit RecipeReader(const objects::Recipe& recipe) : recipe_(recipe) {}

  std::int64_t integer() { return recipe_.integers[next_integer_++]; }
  std::int64_t address() { return recipe_.wide_integers[next_wide_++]; }
  std::int64_t count() { return recipe_.is_large ? address() : integer(); }
  /// In bytes, though the constructor may have taken it in extents of `element`.
  std::int64_t displacement(const Type& element) {
    const int combiner = recipe_.combiner;
    const bool scales =
        combiner == MPI_COMBINER_VECTOR || combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
    return scales ? datatype::checked_multiply(count(), element.extent()) : address();
  }
  List counts(std::int64_t length) {
    List list(length);
    for (std::int64_t& entry : list) entry = count();
    return list;
  }
  List displacements(std::int64_t length, const Type& element) {
    List list(length);
    for (std::int64_t& entry : list) entry = displacement(element);
    return list;
  }
  datatype::Order order() { return integer() == MPI_ORDER_C ? datatype::Order::c : datatype::Order::fortran; }

 private:
  const objects::Recipe& recipe_;
  std::size_t next_integer_ = 0;
  std::size_t next_wide_ = 0;
};

TypePtr rebuild_subarray(RecipeReader& next, const TypePtr& element) {
  std::vector<datatype::SubarrayDimension> dimensions(next.integer());
  for (auto& dimension : dimensions) dimension.size = next.count();
  for (auto& dimension : dimensions) dimension.subsize = next.count();
  for (auto& dimension : dimensions) dimension.start = next.count();
  return Type::subarray(dimensions, next.order(), element);
}

TypePtr rebuild_darray(RecipeReader& next, const TypePtr& element) {
  using enum datatype::DarrayDimension::Distribution;
  const std::int64_t processes = next.integer();
  const std::int64_t rank = next.integer();
  std::vector<datatype::DarrayDimension> dimensions(next.integer());
  for (auto& dimension : dimensions) dimension.size = next.count();
  for (auto& dimension : dimensions) {
    const std::int64_t way = next.integer();
    dimension.distribution = way == MPI_DISTRIBUTE_BLOCK ? block : way == MPI_DISTRIBUTE_CYCLIC ? cyclic : none;
  }
  for (auto& dimension : dimensions) {
    if (const std::int64_t size = next.integer(); size != MPI_DISTRIBUTE_DFLT_DARG) dimension.block_size = size;
  }
  for (auto& dimension : dimensions) dimension.processes = next.integer();
  return Type::darray(processes, rank, dimensions, next.order(), element);
}

/// Calls a derived type's constructor again, on other ingredients.
TypePtr rebuild(const objects::Recipe& recipe, const std::vector<TypePtr>& types) {
  RecipeReader next(recipe);
  switch (recipe.combiner) {
    case MPI_COMBINER_CONTIGUOUS: return Type::contiguous(next.count(), types[0]);
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR: {
      const RecipeReader::List shape = next.counts(2);
      return Type::hvector(shape[0], shape[1], next.displacement(*types[0]), types[0]);
    }
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED: {
      const RecipeReader::List lengths = next.counts(next.count());
      return Type::hindexed(lengths, next.displacements(std::ssize(lengths), *types[0]), types[0]);
    }
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK: {
      const RecipeReader::List shape = next.counts(2);
      return Type::hindexed_block(shape[1], next.displacements(shape[0], *types[0]), types[0]);
    }
    case MPI_COMBINER_STRUCT: {
      std::vector<datatype::Part> parts;
      for (const std::int64_t length : next.counts(next.count()))
        parts.push_back({types[parts.size()], length, next.address()});
      return Type::structure(parts);
    }
    case MPI_COMBINER_RESIZED: {
      const std::int64_t lower_bound = next.address();
      return Type::resized(types[0], lower_bound, next.address());
    }
    case MPI_COMBINER_SUBARRAY: return rebuild_subarray(next, types[0]);
    case MPI_COMBINER_DARRAY: return rebuild_darray(next, types[0]);
    default: return types[0];
  }
}

/// Each type comes after its ingredients, and once, however often it is used.
TypePtr with_item_sizes(Datatype& root, auto size_of) {
  std::unordered_map<const Datatype*, TypePtr> known;
  for (std::vector<Datatype*> waiting{&root}; !waiting.empty();) {
    Datatype& type = *waiting.back();
    const std::size_t depth = waiting.size();
    std::vector<TypePtr> ingredients;
    for (std::size_t index = 0; index < type.recipe.types.size() && !known.contains(&type); ++index) {
      const auto found = known.find(type.recipe.types[index].get());
      found != known.end() ? ingredients.push_back(found->second) : waiting.push_back(type.recipe.types[index].get());
    }
    if (waiting.size() > depth) continue;
    waiting.pop_back();
    if (known.contains(&type)) continue;
    const bool is_item = type.recipe.combiner == MPI_COMBINER_NAMED || type.recipe.is_fortran_kind();
    known[&type] = is_item ? Type::basic({.size = size_of(type)}) : rebuild(type.recipe, ingredients);
  }
  return known[&root];
}

int ask_for_extent(const Representation& representation, Datatype& type) {
  MPI_Aint extent = 0;
  const int code = representation.extent(type, extent);
  if (code == MPI_SUCCESS && extent > 0 && extent <= INT_MAX) return static_cast<int>(extent);
  objects::fail(code == MPI_SUCCESS && extent == MPI_UNDEFINED ? MPI_ERR_VALUE_TOO_LARGE : MPI_ERR_CONVERSION,
                "the extent callback of ", system::quoted_text(representation.name), " returned ", code,
                " and the extent ", extent, " for ", type.element->name, "; it must succeed with a positive extent");
}

}  // namespace

const Representation& find_representation(std::string_view name) {
  auto found = representations().find(name);
  if (found == representations().end()) found = representations().find(system::lower_case(system::trim(name)));
  if (found != representations().end()) return found->second;
  objects::fail(MPI_ERR_UNSUPPORTED_DATAREP, "datarep is ", system::quoted_text(name),
                R"(; use "native", "internal", "external32", or a name given to MPI_Register_datarep)");
}

void register_representation(Representation representation) {
  const std::string name = representation.name;
  if (!representations().emplace(name, std::move(representation)).second)
    objects::fail(MPI_ERR_DUP_DATAREP, "datarep ", system::quoted_text(name), " already exists; choose another name");
}

TypePtr type_in_file(Datatype& type, const Representation& representation) {
  if (representation.form == Representation::Form::native) return type.tree;
  try {
    return with_item_sizes(type, [&](Datatype& item) {
      return representation.extent ? ask_for_extent(representation, item)
                                   : static_cast<int>(item.tree->external_size());
    });
  } catch (const datatype::Error& error) {
    objects::fail(MPI_ERR_VALUE_TOO_LARGE, "in ", system::quoted_text(representation.name), ", ", error.what());
  }
}

TypePtr type_by_items(Datatype& type) {
  return with_item_sizes(type, [](const Datatype& item) { return static_cast<int>(item.size); });
}

}  // namespace verbatim::io
