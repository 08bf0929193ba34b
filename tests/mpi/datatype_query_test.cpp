// Envelopes and contents, names, attributes, and the types chosen by size or precision.
#include <string>

#include "tests/mpi/datatype_support.hpp"

namespace verbatim::tests {
namespace {

struct Contents {
  int combiner = 0;
  std::vector<int> integers;
  std::vector<MPI_Aint> addresses;
  std::vector<MPI_Count> counts;
  std::vector<MPI_Datatype> types;

  bool operator==(const Contents&) const = default;
};

Contents contents_of(MPI_Datatype type) {
  MPI_Count integers = 0, addresses = 0, counts = 0, types = 0;
  Contents contents;
  MPI_Type_get_envelope_c(type, &integers, &addresses, &counts, &types, &contents.combiner);
  contents.integers.resize(integers);
  contents.addresses.resize(addresses);
  contents.counts.resize(counts);
  contents.types.resize(types);
  if (contents.combiner == MPI_COMBINER_NAMED) return contents;
  MPI_Type_get_contents_c(type, integers, addresses, counts, types, contents.integers.data(), contents.addresses.data(),
                          contents.counts.data(), contents.types.data());
  return contents;
}

std::string name_of(MPI_Datatype type) {
  char name[MPI_MAX_OBJECT_NAME];
  int length = -1;
  MPI_Type_get_name(type, name, &length);
  CHECK(static_cast<std::size_t>(length) == std::string(name).size());
  return name;
}

TEST_CASE("contents give back the arguments of each constructor", "[datatypes]") {
  const int lengths[] = {1, 2}, indices[] = {3, 7}, sizes[] = {8, 9}, grid[] = {1, 2};
  const int kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC};
  const MPI_Aint bytes[] = {8, 24};
  const MPI_Datatype types[] = {MPI_INT, MPI_DOUBLE};
  const std::vector<MPI_Datatype> one{MPI_INT};
  CHECK(contents_of(MPI_2INT) == Contents{MPI_COMBINER_NAMED, {}, {}, {}, {}});
  CHECK(contents_of(Derived(MPI_Type_dup, MPI_INT)) == Contents{MPI_COMBINER_DUP, {}, {}, {}, one});
  CHECK(contents_of(Derived(MPI_Type_contiguous, 0, MPI_INT)) == Contents{MPI_COMBINER_CONTIGUOUS, {0}, {}, {}, one});
  CHECK(contents_of(Derived(MPI_Type_vector, 2, 3, 4, MPI_INT)) ==
        Contents{MPI_COMBINER_VECTOR, {2, 3, 4}, {}, {}, one});
  CHECK(contents_of(Derived(MPI_Type_create_hvector, 2, 3, 40, MPI_INT)) ==
        Contents{MPI_COMBINER_HVECTOR, {2, 3}, {40}, {}, one});
  CHECK(contents_of(Derived(MPI_Type_indexed, 2, lengths, indices, MPI_INT)) ==
        Contents{MPI_COMBINER_INDEXED, {2, 1, 2, 3, 7}, {}, {}, one});
  CHECK(contents_of(Derived(MPI_Type_create_hindexed, 2, lengths, bytes, MPI_INT)) ==
        Contents{MPI_COMBINER_HINDEXED, {2, 1, 2}, {8, 24}, {}, one});
  CHECK(contents_of(Derived(MPI_Type_create_indexed_block, 2, 4, indices, MPI_INT)) ==
        Contents{MPI_COMBINER_INDEXED_BLOCK, {2, 4, 3, 7}, {}, {}, one});
  CHECK(contents_of(Derived(MPI_Type_create_hindexed_block, 2, 4, bytes, MPI_INT)) ==
        Contents{MPI_COMBINER_HINDEXED_BLOCK, {2, 4}, {8, 24}, {}, one});
  CHECK(contents_of(Derived(MPI_Type_create_struct, 2, lengths, bytes, types)) ==
        Contents{MPI_COMBINER_STRUCT, {2, 1, 2}, {8, 24}, {}, {MPI_INT, MPI_DOUBLE}});
  CHECK(contents_of(Derived(MPI_Type_create_resized, MPI_INT, -4, 12)) ==
        Contents{MPI_COMBINER_RESIZED, {}, {-4, 12}, {}, one});
  CHECK(contents_of(Derived(MPI_Type_create_subarray, 2, sizes, lengths, indices, MPI_ORDER_C, MPI_INT)) ==
        Contents{MPI_COMBINER_SUBARRAY, {2, 8, 9, 1, 2, 3, 7, MPI_ORDER_C}, {}, {}, one});
  CHECK(contents_of(Derived(MPI_Type_create_darray, 2, 1, 2, sizes, kinds, indices, grid, MPI_ORDER_C, MPI_INT)) ==
        Contents{MPI_COMBINER_DARRAY, {2, 1, 2, 8, 9, kinds[0], kinds[1], 3, 7, 1, 2, MPI_ORDER_C}, {}, {}, one});
}

TEST_CASE("the arguments of a large constructor come back as large counts, and only that way", "[datatypes]") {
  const MPI_Count size = 8, subsize = 2, start = 3;
  const Derived vector(MPI_Type_create_hvector_c, 2, 3, 40, MPI_INT);
  CHECK(contents_of(vector) == Contents{MPI_COMBINER_HVECTOR, {}, {}, {2, 3, 40}, {MPI_INT}});
  CHECK(contents_of(Derived(MPI_Type_create_subarray_c, 1, &size, &subsize, &start, MPI_ORDER_C, MPI_INT)) ==
        Contents{MPI_COMBINER_SUBARRAY, {1, MPI_ORDER_C}, {}, {8, 2, 3}, {MPI_INT}});
  const ReturningErrors class_of;
  int number = 0;
  CHECK(class_of(MPI_Type_get_envelope(vector, &number, &number, &number, &number)) == MPI_ERR_TYPE);
}

TEST_CASE("contents hand out a derived type that the caller frees", "[datatypes]") {
  const Derived outer(MPI_Type_contiguous, 2, Derived(MPI_Type_vector, 2, 1, 3, MPI_INT));
  for (int round = 0; round < 2; ++round) {
    int count = 0;
    MPI_Datatype inner = MPI_DATATYPE_NULL;
    MPI_Type_get_contents(outer, 1, 0, 1, &count, nullptr, &inner);
    CHECK(contents_of(inner).integers == std::vector{2, 1, 3});
    CHECK(MPI_Type_free(&inner) == MPI_SUCCESS);
  }
  const ReturningErrors class_of;
  MPI_Datatype untouched = MPI_BYTE;
  CHECK(class_of(MPI_Type_get_contents(outer, 0, 0, 1, nullptr, nullptr, &untouched)) == MPI_ERR_ARG);
  CHECK(class_of(MPI_Type_get_contents(MPI_INT, 0, 0, 1, nullptr, nullptr, &untouched)) == MPI_ERR_TYPE);
  CHECK(untouched == MPI_BYTE);
}

TEST_CASE("types have names", "[datatypes]") {
  CHECK(name_of(MPI_UNSIGNED_SHORT) == "MPI_UNSIGNED_SHORT");
  CHECK(name_of(MPI_DATATYPE_NULL) == "MPI_DATATYPE_NULL");
  const Derived type(MPI_Type_dup, MPI_INT);
  CHECK(name_of(type).empty());
  MPI_Type_set_name(type, "cell");
  CHECK(name_of(type) == "cell");
  MPI_Type_set_name(type, std::string(500, 'x').c_str());
  CHECK(name_of(type) == std::string(MPI_MAX_OBJECT_NAME - 1, 'x'));
}

TEST_CASE("attributes are copied by dup and deleted by free", "[datatypes]") {
  const auto count_deletion = [](MPI_Datatype, int, void* value, void*) {
    ++*static_cast<int*>(value);
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID, deletions = 0, found = 0;
  void* value = nullptr;
  MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &key, nullptr);
  {
    const Derived type(MPI_Type_contiguous, 2, MPI_INT);
    MPI_Type_set_attr(type, key, &deletions);
    const Derived copy(MPI_Type_dup, type);
    MPI_Type_delete_attr(type, key);
    CHECK(deletions == 1);
    MPI_Type_get_attr(type, key, &value, &found);
    CHECK_FALSE(found);
    MPI_Type_get_attr(copy, key, &value, &found);
    CHECK(found);
    CHECK(value == &deletions);
    MPI_Type_free_keyval(&key);
    CHECK(key == MPI_KEYVAL_INVALID);
  }
  CHECK(deletions == 2);
}

TEST_CASE("types are found by size and by Fortran precision", "[datatypes]") {
  const ReturningErrors class_of;
  MPI_Datatype type = MPI_DATATYPE_NULL, again = MPI_DATATYPE_NULL;
  MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type);
  CHECK(type == MPI_REAL8);
  MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 2, &type);
  CHECK(type == MPI_INTEGER2);
  CHECK(class_of(MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 3, &type)) == MPI_ERR_ARG);

  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &type);
  MPI_Type_create_f90_real(7, MPI_UNDEFINED, &again);
  CHECK(type == again);
  CHECK(measures_of(type)[0] == 8);
  CHECK(contents_of(type) == Contents{MPI_COMBINER_F90_REAL, {7, MPI_UNDEFINED}, {}, {}, {}});
  CHECK(class_of(MPI_Type_free(&type)) == MPI_ERR_TYPE);
  MPI_Type_create_f90_complex(6, 37, &type);
  CHECK(measures_of(type)[0] == 8);
  MPI_Type_create_f90_integer(9, &type);
  CHECK(picked_by(type, 2) == std::vector{0, 1});
  CHECK(class_of(MPI_Type_create_f90_integer(39, &type)) == MPI_ERR_ARG);
  CHECK(class_of(MPI_Type_create_f90_real(MPI_UNDEFINED, MPI_UNDEFINED, &type)) == MPI_ERR_ARG);
}

}  // namespace
}  // namespace verbatim::tests
