// Making, committing and freeing datatypes. `Count` is `int`, or `MPI_Count` in the large forms.
#include <vector>

#include "lib/api/arguments.hpp"
#include "lib/api/bindings.hpp"
#include "lib/api/datatype_errors.hpp"

namespace verbatim::api {
namespace {

using datatype::Type;
using objects::Recipe;

Datatype& old_type(MPI_Datatype handle) { return lookup<Datatype>(handle, "oldtype"); }

/// Hands the program the type that `describe()` gives.
void create(MPI_Datatype* newtype, Recipe recipe, auto describe) {
  MPI_Datatype& handle = at(newtype, "newtype");
  handle = process().handles.give(*objects::make<Datatype>(with_error_class(describe), std::move(recipe)));
}

template <class T>
std::span<const T> list_at(const T* values, MPI_Count count, const char* name) {
  return array_at(values, count, name, MPI_ERR_COUNT);
}

template <class T>
std::vector<std::int64_t> scaled(std::span<const T> values, std::int64_t unit) {
  std::vector<std::int64_t> result(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) result[i] = datatype::checked_multiply(values[i], unit);
  return result;
}

/// The constructors with an "h" in their name measure in bytes, and their twins in extents.
std::int64_t unit_of(int combiner, const Datatype& element) {
  const bool in_bytes =
      combiner == MPI_COMBINER_HVECTOR || combiner == MPI_COMBINER_HINDEXED || combiner == MPI_COMBINER_HINDEXED_BLOCK;
  return in_bytes ? 1 : element.extent;
}

template <class Count>
void contiguous(Count count, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Datatype& old = old_type(oldtype);
  create(newtype, Recipe::of<Count>(MPI_COMBINER_CONTIGUOUS, count, old),
         [&] { return Type::contiguous(count, old.tree); });
}

template <int combiner, class Count>
void vector(Count count, Count length, auto stride, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Datatype& old = old_type(oldtype);
  create(newtype, Recipe::of<Count>(combiner, count, length, stride, old), [&] {
    return Type::hvector(count, length, datatype::checked_multiply(stride, unit_of(combiner, old)), old.tree);
  });
}

template <int combiner, class Count>
void indexed(Count count, const Count* blocklengths, const auto* displacements, MPI_Datatype oldtype,
             MPI_Datatype* newtype) {
  const auto lengths = list_at(blocklengths, count, "array_of_blocklengths");
  const auto places = list_at(displacements, count, "array_of_displacements");
  Datatype& old = old_type(oldtype);
  create(newtype, Recipe::of<Count>(combiner, count, lengths, places, old),
         [&] { return Type::hindexed(scaled(lengths, 1), scaled(places, unit_of(combiner, old)), old.tree); });
}

template <int combiner, class Count>
void indexed_block(Count count, Count length, const auto* displacements, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  const auto places = list_at(displacements, count, "array_of_displacements");
  Datatype& old = old_type(oldtype);
  create(newtype, Recipe::of<Count>(combiner, count, length, places, old),
         [&] { return Type::hindexed_block(length, scaled(places, unit_of(combiner, old)), old.tree); });
}

template <class Count>
void structure(Count count, const Count* blocklengths, const MPI_Aint* displacements, const MPI_Datatype* types,
               MPI_Datatype* newtype) {
  const auto lengths = list_at(blocklengths, count, "array_of_blocklengths");
  const auto places = list_at(displacements, count, "array_of_displacements");
  Recipe recipe = Recipe::of<Count>(MPI_COMBINER_STRUCT, count, lengths, places);
  std::vector<datatype::Part> parts;
  for (MPI_Datatype handle : list_at(types, count, "array_of_types")) {
    auto& field = lookup<Datatype>(handle, "an entry of array_of_types");
    parts.push_back({field.tree, lengths[parts.size()], places[parts.size()]});
    recipe.types.emplace_back(field);
  }
  create(newtype, std::move(recipe), [&] { return Type::structure(parts); });
}

template <class Count>
void resized(MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent, MPI_Datatype* newtype) {
  Datatype& old = old_type(oldtype);
  create(newtype, Recipe::of<Count>(MPI_COMBINER_RESIZED, lb, extent, old),
         [&] { return Type::resized(old.tree, lb, extent); });
}

// Arrays

datatype::Order order_of(int order) {
  if (order == MPI_ORDER_C) return datatype::Order::c;
  if (order == MPI_ORDER_FORTRAN) return datatype::Order::fortran;
  fail(MPI_ERR_ARG, "order is ", order, ", not MPI_ORDER_C or MPI_ORDER_FORTRAN");
}

datatype::DarrayDimension::Distribution distribution_of(int distribution) {
  using enum datatype::DarrayDimension::Distribution;
  switch (distribution) {
    case MPI_DISTRIBUTE_NONE: return none;
    case MPI_DISTRIBUTE_BLOCK: return block;
    case MPI_DISTRIBUTE_CYCLIC: return cyclic;
    default: fail(MPI_ERR_ARG, "array_of_distribs holds ", distribution, ", which is not a distribution");
  }
}

template <class Count>
void subarray(int ndims, const Count* sizes, const Count* subsizes, const Count* starts, int order,
              MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Datatype& old = old_type(oldtype);
  Recipe recipe = Recipe::of<Count>(MPI_COMBINER_SUBARRAY, ndims, array_at(sizes, ndims, "array_of_sizes"),
                                    array_at(subsizes, ndims, "array_of_subsizes"),
                                    array_at(starts, ndims, "array_of_starts"), order, old);
  std::vector<datatype::SubarrayDimension> dimensions(ndims);
  for (int i = 0; i < ndims; ++i) dimensions[i] = {sizes[i], subsizes[i], starts[i]};
  create(newtype, std::move(recipe), [&] { return Type::subarray(dimensions, order_of(order), old.tree); });
}

template <class Count>
void darray(int size, int rank, int ndims, const Count* gsizes, const int* distribs, const int* dargs,
            const int* psizes, int order, MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Datatype& old = old_type(oldtype);
  if (size > 0) check_rank(rank, size, "rank");
  Recipe recipe =
      Recipe::of<Count>(MPI_COMBINER_DARRAY, size, rank, ndims, array_at(gsizes, ndims, "array_of_gsizes"),
                        array_at(distribs, ndims, "array_of_distribs"), array_at(dargs, ndims, "array_of_dargs"),
                        array_at(psizes, ndims, "array_of_psizes"), order, old);
  std::vector<datatype::DarrayDimension> dimensions(ndims);
  for (int i = 0; i < ndims; ++i) {
    dimensions[i] = {gsizes[i], distribution_of(distribs[i]), std::nullopt, psizes[i]};
    if (dargs[i] != MPI_DISTRIBUTE_DFLT_DARG) dimensions[i].block_size = dargs[i];
    if (dargs[i] == literal_default_darg) dimensions[i].block_size = MPI_DISTRIBUTE_DFLT_DARG;
  }
  create(newtype, std::move(recipe), [&] { return Type::darray(size, rank, dimensions, order_of(order), old.tree); });
}

// The life of a type

void duplicate(MPI_Datatype oldtype, MPI_Datatype* newtype) {
  Datatype& old = old_type(oldtype);
  MPI_Datatype& handle = at(newtype, "newtype");
  const Ref<Datatype> copy = objects::make<Datatype>(old.tree, Recipe::of<int>(MPI_COMBINER_DUP, old));
  if (old.is_committed) copy->commit(old.layout);
  process().handles.lend(*copy);  // If a copy callback fails, the delete callbacks are shown this handle.
  old.attributes.copy_to(old, *copy, copy->attributes);
  handle = process().handles.give(*copy);
}

void commit(MPI_Datatype* datatype) {
  with_error_class([&] { lookup<Datatype>(at(datatype, "datatype"), "datatype").commit(); });
}

void free_type(MPI_Datatype* datatype) {
  auto& type = lookup_to_free<Datatype>(datatype, "datatype");
  if (type.user_references() == 1) type.attributes.clear(type);
  objects::Handles::take_back(type);
  *datatype = MPI_DATATYPE_NULL;
}

}  // namespace

VERBATIM_EXPORT_WITH_C(Type_contiguous, 3, contiguous)
VERBATIM_EXPORT_WITH_C(Type_vector, 5, vector<MPI_COMBINER_VECTOR>)
VERBATIM_EXPORT_WITH_C(Type_create_hvector, 5, vector<MPI_COMBINER_HVECTOR>)
VERBATIM_EXPORT_WITH_C(Type_indexed, 5, indexed<MPI_COMBINER_INDEXED>)
VERBATIM_EXPORT_WITH_C(Type_create_hindexed, 5, indexed<MPI_COMBINER_HINDEXED>)
VERBATIM_EXPORT_WITH_C(Type_create_indexed_block, 5, indexed_block<MPI_COMBINER_INDEXED_BLOCK>)
VERBATIM_EXPORT_WITH_C(Type_create_hindexed_block, 5, indexed_block<MPI_COMBINER_HINDEXED_BLOCK>)
VERBATIM_EXPORT_WITH_C(Type_create_struct, 5, structure)
VERBATIM_EXPORT(Type_create_resized, 4, resized<int>)
VERBATIM_EXPORT(Type_create_resized_c, 4, resized<MPI_Count>)
VERBATIM_EXPORT_WITH_C(Type_create_subarray, 7, subarray)
VERBATIM_EXPORT_WITH_C(Type_create_darray, 10, darray)
VERBATIM_EXPORT(Type_dup, 2, duplicate)
VERBATIM_EXPORT(Type_commit, 1, commit)
VERBATIM_EXPORT(Type_free, 1, free_type)

}  // namespace verbatim::api
