// Finding a predefined datatype by its size, its Fortran precision and range, or its two halves.
#include <algorithm>
#include <cfloat>
#include <vector>

#include "lib/api/arguments.hpp"

namespace verbatim::api {
namespace {

using objects::Recipe;

/// A type with the decimal precision and exponent range that Fortran's `selected_*_kind` would find in it.
struct FortranKind {
  MPI_Datatype type;
  int precision;
  int range;
};

const FortranKind integer_kinds[] = {
    {MPI_INTEGER1, 0, 2}, {MPI_INTEGER2, 0, 4}, {MPI_INTEGER4, 0, 9}, {MPI_INTEGER8, 0, 18}, {MPI_INTEGER16, 0, 38}};
const FortranKind real_kinds[] = {{MPI_REAL4, FLT_DIG, -FLT_MIN_10_EXP},
                                  {MPI_REAL8, DBL_DIG, -DBL_MIN_10_EXP},
                                  {MPI_LONG_DOUBLE, LDBL_DIG, -LDBL_MIN_10_EXP},
                                  {MPI_REAL16, 33, 4931}};
const FortranKind complex_kinds[] = {{MPI_COMPLEX8, FLT_DIG, -FLT_MIN_10_EXP},
                                     {MPI_COMPLEX16, DBL_DIG, -DBL_MIN_10_EXP},
                                     {MPI_C_LONG_DOUBLE_COMPLEX, LDBL_DIG, -LDBL_MIN_10_EXP},
                                     {MPI_COMPLEX32, 33, 4931}};

/// The same arguments always give the same handle. `MPI_UNDEFINED` is negative, so any kind satisfies it.
MPI_Datatype smallest_kind(std::span<const FortranKind> kinds, int precision, int range, Recipe recipe) {
  if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED)
    fail(MPI_ERR_ARG, "neither a precision nor a range is given");
  const auto kind = std::ranges::find_if(kinds, [&](const FortranKind& candidate) {
    return candidate.precision >= precision && candidate.range >= range;
  });
  if (kind == kinds.end()) fail(MPI_ERR_ARG, "no type has so great a precision or range");
  auto& named = lookup<Datatype>(kind->type, "the type of that kind");
  for (const Ref<Datatype>& known : named.fortran_kinds) {
    if (known->recipe.integers == recipe.integers) return process().handles.lend(*known);
  }
  Datatype& type = *named.fortran_kinds.emplace_back(objects::make<Datatype>(named.tree, std::move(recipe)));
  type.element = &named;
  type.commit(named.layout);
  return process().handles.lend(type);
}

void create_f90_integer(int range, MPI_Datatype* newtype) {
  at(newtype, "newtype") =
      smallest_kind(integer_kinds, MPI_UNDEFINED, range, Recipe::of<int>(MPI_COMBINER_F90_INTEGER, range));
}

void create_f90_real(int precision, int range, MPI_Datatype* newtype) {
  at(newtype, "newtype") =
      smallest_kind(real_kinds, precision, range, Recipe::of<int>(MPI_COMBINER_F90_REAL, precision, range));
}

void create_f90_complex(int precision, int range, MPI_Datatype* newtype) {
  at(newtype, "newtype") =
      smallest_kind(complex_kinds, precision, range, Recipe::of<int>(MPI_COMBINER_F90_COMPLEX, precision, range));
}

std::vector<MPI_Datatype> sized_types_of(int typeclass) {
  switch (typeclass) {
    case MPI_TYPECLASS_INTEGER: return {MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8, MPI_INTEGER16};
    case MPI_TYPECLASS_REAL: return {MPI_REAL2, MPI_REAL4, MPI_REAL8, MPI_REAL16};
    case MPI_TYPECLASS_COMPLEX: return {MPI_COMPLEX4, MPI_COMPLEX8, MPI_COMPLEX16, MPI_COMPLEX32};
    case MPIX_TYPECLASS_LOGICAL: return {MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, MPI_LOGICAL8, MPI_LOGICAL16};
    default: fail(MPI_ERR_ARG, "typeclass is ", typeclass, ", which is not a class of types");
  }
}

void match_size(int typeclass, int size, MPI_Datatype* datatype) {
  const std::vector<MPI_Datatype> types = sized_types_of(typeclass);
  const auto match = std::ranges::find(
      types, size, [](MPI_Datatype type) { return lookup<Datatype>(type, "a sized type").tree->size(); });
  if (match == types.end()) fail(MPI_ERR_ARG, "no type of that class has a size of ", size);
  at(datatype, "datatype") = *match;
}

void get_value_index(MPI_Datatype value_type, MPI_Datatype index_type, MPI_Datatype* pair_type) {
  lookup<Datatype>(value_type, "value_type");
  lookup<Datatype>(index_type, "index_type");
  at(pair_type, "pair_type") = objects::pair_datatype(value_type, index_type);
}

}  // namespace

VERBATIM_EXPORT(Type_create_f90_integer, 2, create_f90_integer)
VERBATIM_EXPORT(Type_create_f90_real, 3, create_f90_real)
VERBATIM_EXPORT(Type_create_f90_complex, 3, create_f90_complex)
VERBATIM_EXPORT(Type_match_size, 3, match_size)
VERBATIM_EXPORT(Type_get_value_index, 3, get_value_index)

}  // namespace verbatim::api
