// What a program can ask about a datatype, and about a message in terms of one.
#include <algorithm>
#include <cstdint>

#include "lib/api/arguments.hpp"
#include "lib/api/datatype_errors.hpp"
#include "lib/runtime/status.hpp"

namespace verbatim::api {
namespace {

using objects::Recipe;

Datatype& type_of(MPI_Datatype handle) { return lookup<Datatype>(handle, "datatype"); }

void get_size(MPI_Datatype datatype, auto* size) { store_count(size, type_of(datatype).tree->size(), "size"); }

void get_extent(MPI_Datatype datatype, MPI_Aint* lb, MPI_Aint* extent) {
  const Datatype& type = type_of(datatype);
  at(lb, "lb") = type.tree->lower_bound();
  at(extent, "extent") = type.extent;
}

void get_true_extent(MPI_Datatype datatype, MPI_Aint* true_lb, MPI_Aint* true_extent) {
  const Datatype& type = type_of(datatype);
  at(true_lb, "true_lb") = type.true_lb;
  at(true_extent, "true_extent") = type.true_extent;
}

void set_name(MPI_Datatype datatype, const char* name) { type_of(datatype).name = object_name(name, "type_name"); }

void get_name(MPI_Datatype datatype, char* name, int* length) {
  const std::string_view text =
      datatype == MPI_DATATYPE_NULL ? std::string_view("MPI_DATATYPE_NULL") : type_of(datatype).name;
  at(length, "resultlen") = store_text(name, MPI_MAX_OBJECT_NAME, text, "type_name");
}

void get_address(const void* location, MPI_Aint* address) {
  at(address, "address") = reinterpret_cast<MPI_Aint>(location);
}

// Envelope and contents

std::span<const MPI_Count> addresses_of(const Recipe& recipe) {
  return std::span(recipe.wide_integers).first(recipe.is_large ? 0 : recipe.wide_integers.size());
}

std::span<const MPI_Count> large_counts_of(const Recipe& recipe) {
  return std::span(recipe.wide_integers).subspan(addresses_of(recipe).size());
}

void require_no_large_counts(MPI_Datatype datatype) {
  if (type_of(datatype).recipe.is_large)
    fail(MPI_ERR_TYPE, "datatype was made by a _c constructor; use this function's _c form");
}

void get_envelope_c(MPI_Datatype datatype, auto* integers, auto* addresses, MPI_Count* large_counts, auto* datatypes,
                    int* combiner) {
  const Recipe& recipe = type_of(datatype).recipe;
  store_count(integers, std::ssize(recipe.integers), "num_integers");
  store_count(addresses, std::ssize(addresses_of(recipe)), "num_addresses");
  store_count(large_counts, std::ssize(large_counts_of(recipe)), "num_large_counts");
  store_count(datatypes, std::ssize(recipe.types), "num_datatypes");
  at(combiner, "combiner") = recipe.combiner;
}

void get_envelope(MPI_Datatype datatype, int* integers, int* addresses, int* datatypes, int* combiner) {
  require_no_large_counts(datatype);
  MPI_Count large_counts = 0;
  get_envelope_c(datatype, integers, addresses, &large_counts, datatypes, combiner);
}

void check_room(std::size_t needed, const void* array, MPI_Count room, const char* name) {
  if (std::cmp_less(room, needed)) fail(MPI_ERR_ARG, name, " has room for ", room, ", but needs it for ", needed);
  if (needed > 0 && !array) fail(MPI_ERR_ARG, name, " is a null pointer");
}

void get_contents_c(MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses, MPI_Count max_large_counts,
                    MPI_Count max_datatypes, int* integers, MPI_Aint* addresses, MPI_Count* large_counts,
                    MPI_Datatype* datatypes) {
  const Recipe& recipe = type_of(datatype).recipe;
  if (recipe.combiner == MPI_COMBINER_NAMED) fail(MPI_ERR_TYPE, "datatype is a named type, which has no contents");
  check_room(recipe.integers.size(), integers, max_integers, "array_of_integers");
  check_room(addresses_of(recipe).size(), addresses, max_addresses, "array_of_addresses");
  check_room(large_counts_of(recipe).size(), large_counts, max_large_counts, "array_of_large_counts");
  check_room(recipe.types.size(), datatypes, max_datatypes, "array_of_datatypes");
  std::ranges::copy(recipe.integers, integers);
  std::ranges::copy(recipe.wide_integers, recipe.is_large ? large_counts : addresses);
  std::ranges::transform(recipe.types, datatypes, [](const Ref<Datatype>& type) {
    return type->recipe.is_fortran_kind() ? process().handles.lend(*type) : process().handles.give(*type);
  });
}

void get_contents(MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes, int* integers,
                  MPI_Aint* addresses, MPI_Datatype* datatypes) {
  require_no_large_counts(datatype);
  get_contents_c(datatype, max_integers, max_addresses, 0, max_datatypes, integers, addresses, nullptr, datatypes);
}

// The length of a message

void get_count(const MPI_Status* status, MPI_Datatype datatype, auto* count) {
  const std::size_t size = type_of(datatype).size;
  const std::size_t bytes = runtime::bytes_in(at(status, "status"));
  const std::size_t whole = size == 0 ? 0 : bytes / size;
  store_count(count, whole * size == bytes ? static_cast<MPI_Count>(whole) : MPI_UNDEFINED, "count");
}

void get_elements(const MPI_Status* status, MPI_Datatype datatype, auto* count) {
  const Datatype& type = type_of(datatype);
  const auto bytes = static_cast<MPI_Count>(runtime::bytes_in(at(status, "status")));
  if (bytes < 0) fail(MPI_ERR_ARG, "status was not filled in by MPI");
  store_count(count, type.tree->scalars_in(bytes).value_or(MPI_UNDEFINED), "count");
}

void set_elements(MPI_Status* status, MPI_Datatype datatype, MPI_Count count) {
  const Datatype& type = type_of(datatype);
  if (count < 0) fail_bad_count(count, "count");
  runtime::set_bytes(at(status, "status"), with_error_class([&] { return type.tree->bytes_of(count); }));
}

}  // namespace

VERBATIM_EXPORT_WITH_C(Type_size, 2, get_size)
VERBATIM_EXPORT(Type_size_x, 2, get_size)
VERBATIM_EXPORT_WITH_C(Type_get_extent, 3, get_extent)
VERBATIM_EXPORT(Type_get_extent_x, 3, get_extent)
VERBATIM_EXPORT_WITH_C(Type_get_true_extent, 3, get_true_extent)
VERBATIM_EXPORT(Type_get_true_extent_x, 3, get_true_extent)
VERBATIM_EXPORT(Type_set_name, 2, set_name)
VERBATIM_EXPORT(Type_get_name, 3, get_name)
VERBATIM_EXPORT(Type_get_envelope, 5, get_envelope)
VERBATIM_EXPORT(Type_get_envelope_c, 6, get_envelope_c)
VERBATIM_EXPORT(Type_get_contents, 7, get_contents)
VERBATIM_EXPORT(Type_get_contents_c, 9, get_contents_c)
VERBATIM_EXPORT_WITH_C(Get_count, 3, get_count)
VERBATIM_EXPORT_WITH_C(Get_elements, 3, get_elements)
VERBATIM_EXPORT(Get_elements_x, 3, get_elements)
VERBATIM_EXPORT_WITH_C(Status_set_elements, 3, set_elements)
VERBATIM_EXPORT(Status_set_elements_x, 3, set_elements)
VERBATIM_EXPORT_ANY_TIME(Get_address, 2, get_address)

// Addresses wrap round, as signed integers may not.
VERBATIM_DEFINE(MPI_Aint, Aint_add)(MPI_Aint base, MPI_Aint displacement) {
  return static_cast<MPI_Aint>(static_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(displacement));
}

VERBATIM_DEFINE(MPI_Aint, Aint_diff)(MPI_Aint first, MPI_Aint second) {
  return static_cast<MPI_Aint>(static_cast<std::uintptr_t>(first) - static_cast<std::uintptr_t>(second));
}

}  // namespace verbatim::api
