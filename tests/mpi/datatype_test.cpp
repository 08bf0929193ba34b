// Constructors, bounds and counting. The engine's own tests cover layouts in depth; these cover the translation.
#include <climits>
#include <cstddef>

#include "tests/mpi/datatype_support.hpp"

namespace verbatim::tests {
namespace {

using Numbers = std::vector<int>;

TEST_CASE("resized bounds carry through other constructors", "[datatypes]") {
  const Derived wide(MPI_Type_create_resized, MPI_INT, 0, 10);
  CHECK(measures_of(Derived(MPI_Type_contiguous, 1, wide)) == Measures{4, 0, 10, 0, 4});

  const Derived four(MPI_Type_contiguous, 4, MPI_INT);
  CHECK(picked_by(Derived(MPI_Type_create_resized, four, 0, 4), 2) == Numbers{0, 1, 2, 3, 1, 2, 3, 4});

  const Derived two(MPI_Type_contiguous, 2, MPI_BYTE);
  const Derived backwards(MPI_Type_create_resized, two, 4, -5);
  CHECK(measures_of(Derived(MPI_Type_contiguous, 3, backwards)) == Measures{6, -6, 5, -10, 12});
}

TEST_CASE("a negative stride packs backwards", "[datatypes]") {
  CHECK(picked_by(Derived(MPI_Type_vector, 8, 1, -1, MPI_INT), 1, 7) == Numbers{7, 6, 5, 4, 3, 2, 1, 0});
}

TEST_CASE("empty types have no size and no extent", "[datatypes]") {
  const int length = 0, displacement = 5;
  CHECK(measures_of(Derived(MPI_Type_indexed, 1, &length, &displacement, MPI_INT)) == Measures{});
  CHECK(measures_of(Derived(MPI_Type_contiguous, 0, MPI_INT)) == Measures{});
  CHECK(picked_by(Derived(MPI_Type_create_struct, 0, nullptr, nullptr, nullptr), 3).empty());
}

TEST_CASE("a struct is padded to the alignment of a duplicated complex", "[datatypes]") {
  const Derived complex(MPI_Type_dup, MPI_C_DOUBLE_COMPLEX);
  const int lengths[] = {1, 1};
  const MPI_Aint displacements[] = {0, 16};
  const MPI_Datatype types[] = {complex, MPI_CHAR};
  CHECK(measures_of(Derived(MPI_Type_create_struct, 2, lengths, displacements, types)) == Measures{17, 0, 24, 0, 17});
}

TEST_CASE("a cyclic by block darray", "[datatypes]") {
  const int sizes[] = {7, 5}, grid[] = {2, 2}, arguments[] = {2, MPI_DISTRIBUTE_DFLT_DARG};
  const int distributions[] = {MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK};
  const MPI_Count large_sizes[] = {7, 5};
  const Derived type(MPI_Type_create_darray, 4, 3, 2, sizes, distributions, arguments, grid, MPI_ORDER_C, MPI_INT);
  CHECK(measures_of(type) == Measures{24, 0, 140, 52, 88});
  CHECK(picked_by(type) == Numbers{13, 14, 18, 19, 33, 34});
  CHECK(picked_by(Derived(MPI_Type_create_darray_c, 4, 3, 2, large_sizes, distributions, arguments, grid,
                          MPI_ORDER_FORTRAN, MPI_INT)) == Numbers{23, 24, 27, 30, 31, 34});
}

TEST_CASE("every constructor and its large twin can spell one layout", "[datatypes]") {
  const Numbers expected{0, 1, 5, 6};
  const int lengths[] = {2, 2}, indices[] = {0, 5}, sizes[] = {2, 5}, starts[] = {0, 0};
  const MPI_Count large_lengths[] = {2, 2}, large_indices[] = {0, 5}, large_sizes[] = {2, 5}, large_starts[] = {0, 0};
  const MPI_Aint bytes[] = {0, 20};
  const MPI_Count large_bytes[] = {0, 20};
  const MPI_Datatype types[] = {MPI_INT, MPI_INT};
  CHECK(picked_by(Derived(MPI_Type_vector, 2, 2, 5, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_vector_c, 2, 2, 5, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_hvector, 2, 2, 20, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_hvector_c, 2, 2, 20, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_indexed, 2, lengths, indices, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_indexed_c, 2, large_lengths, large_indices, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_hindexed, 2, lengths, bytes, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_hindexed_c, 2, large_lengths, large_bytes, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_indexed_block, 2, 2, indices, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_indexed_block_c, 2, 2, large_indices, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_hindexed_block, 2, 2, bytes, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_hindexed_block_c, 2, 2, large_bytes, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_struct, 2, lengths, bytes, types)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_struct_c, 2, large_lengths, large_bytes, types)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_subarray, 2, sizes, lengths, starts, MPI_ORDER_C, MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_subarray_c, 2, large_sizes, large_lengths, large_starts, MPI_ORDER_C,
                          MPI_INT)) == expected);
  CHECK(picked_by(Derived(MPI_Type_create_resized_c, Derived(MPI_Type_contiguous_c, 2, MPI_INT), 0, 20), 2) ==
        expected);
}

TEST_CASE("the pair types match the compiler's structs", "[datatypes]") {
  struct ShortInt {
    short value;
    int index;
  };
  struct LongDoubleInt {
    long double value;
    int index;
  };
  CHECK(measures_of(MPI_SHORT_INT) == Measures{6, 0, sizeof(ShortInt), 0, 8});
  CHECK(measures_of(MPI_LONG_DOUBLE_INT) == Measures{20, 0, sizeof(LongDoubleInt), 0, 20});
  CHECK(measures_of(MPI_DOUBLE_INT) == Measures{12, 0, 16, 0, 12});
  MPI_Datatype pair = MPI_INT;
  MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &pair);
  CHECK(pair == MPI_DOUBLE_INT);
  MPI_Type_get_value_index(MPI_INT, MPI_DOUBLE, &pair);
  CHECK(pair == MPI_DATATYPE_NULL);
}

TEST_CASE("a partial message has elements but no count", "[datatypes]") {
  const Derived type(MPI_Type_vector, 3, 1, 2, MPI_INT);
  const Numbers sent{1, 2, 3, 4, 5};
  Numbers received(10);
  MPI_Status status;
  MPI_Sendrecv(sent.data(), 5, MPI_INT, 0, 0, received.data(), 2, type, 0, 0, MPI_COMM_SELF, &status);
  CHECK(received == Numbers{1, 0, 2, 0, 3, 4, 0, 5, 0, 0});
  int count = 0;
  MPI_Get_count(&status, type, &count);
  CHECK(count == MPI_UNDEFINED);
  MPI_Get_elements(&status, type, &count);
  CHECK(count == 5);
  MPI_Get_elements(&status, MPI_DOUBLE, &count);
  CHECK(count == MPI_UNDEFINED);
}

TEST_CASE("a status can be given a number of elements", "[datatypes]") {
  MPI_Status status{};
  int count = 0;
  MPI_Status_set_elements(&status, MPI_DOUBLE_INT, 5);
  MPI_Get_count(&status, MPI_BYTE, &count);
  CHECK(count == 32);
  MPI_Get_elements(&status, MPI_DOUBLE_INT, &count);
  CHECK(count == 5);

  MPI_Count large = 0;
  MPI_Status_set_elements_c(&status, MPI_INT, MPI_Count{1} << 33);
  MPI_Get_count(&status, MPI_INT, &count);
  CHECK(count == MPI_UNDEFINED);
  MPI_Get_elements_x(&status, MPI_INT, &large);
  CHECK(large == MPI_Count{1} << 33);

  const Derived empty(MPI_Type_contiguous, 0, MPI_INT);
  MPI_Get_count(&status, empty, &count);
  CHECK(count == MPI_UNDEFINED);
  MPI_Status_set_elements(&status, MPI_INT, 0);
  MPI_Get_count(&status, empty, &count);
  CHECK(count == 0);
}

TEST_CASE("a size too large for an int is undefined", "[datatypes]") {
  const Derived large(MPI_Type_contiguous, INT_MAX, MPI_DOUBLE);
  int size = 0;
  MPI_Type_size(large, &size);
  CHECK(size == MPI_UNDEFINED);
  CHECK(measures_of(large)[0] == MPI_Count{INT_MAX} * 8);
}

TEST_CASE("a type outlives the types that it was built from", "[datatypes]") {
  MPI_Datatype inner = MPI_DATATYPE_NULL, outer = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &inner);
  MPI_Type_contiguous(2, inner, &outer);
  MPI_Type_free(&inner);
  CHECK(inner == MPI_DATATYPE_NULL);
  MPI_Type_commit(&outer);
  MPI_Datatype copy = MPI_DATATYPE_NULL;
  MPI_Type_dup(outer, &copy);
  MPI_Type_free(&outer);
  CHECK(picked_by(copy) == Numbers{0, 2, 3, 5});
  MPI_Type_free(&copy);
}

TEST_CASE("bad descriptions give their error class and make no type", "[datatypes]") {
  const ReturningErrors class_of;
  MPI_Datatype type = MPI_BYTE;
  const int one = 1, four = 4, minus = -1;
  const MPI_Aint zero = 0;
  MPI_Datatype null = MPI_DATATYPE_NULL;
  CHECK(class_of(MPI_Type_contiguous(-1, MPI_INT, &type)) == MPI_ERR_COUNT);
  CHECK(class_of(MPI_Type_contiguous(1, null, &type)) == MPI_ERR_TYPE);
  CHECK(class_of(MPI_Type_contiguous(1, MPI_INT, nullptr)) == MPI_ERR_ARG);
  CHECK(class_of(MPI_Type_vector(1, -1, 1, MPI_INT, &type)) == MPI_ERR_ARG);
  CHECK(class_of(MPI_Type_indexed(-1, &one, &one, MPI_INT, &type)) == MPI_ERR_COUNT);
  CHECK(class_of(MPI_Type_indexed(1, &minus, &one, MPI_INT, &type)) == MPI_ERR_ARG);
  CHECK(class_of(MPI_Type_indexed(1, nullptr, &one, MPI_INT, &type)) == MPI_ERR_ARG);
  CHECK(class_of(MPI_Type_create_struct(1, &one, &zero, &null, &type)) == MPI_ERR_TYPE);
  CHECK(class_of(MPI_Type_create_subarray(1, &four, &four, &one, MPI_ORDER_C, MPI_INT, &type)) == MPI_ERR_ARG);
  CHECK(class_of(MPI_Type_create_subarray(1, &four, &one, &one, 99, MPI_INT, &type)) == MPI_ERR_ARG);
  CHECK(class_of(MPI_Type_create_darray(1, 0, 1, &four, &minus, &one, &one, MPI_ORDER_C, MPI_INT, &type)) ==
        MPI_ERR_ARG);
  CHECK(class_of(MPI_Type_contiguous_c(INT64_MAX, MPI_INT, &type)) == MPI_ERR_VALUE_TOO_LARGE);
  CHECK(class_of(MPI_Type_vector_c(2, 1, INT64_MAX, MPI_INT, &type)) == MPI_ERR_VALUE_TOO_LARGE);
  CHECK(class_of(MPI_Type_free(&type)) == MPI_ERR_TYPE);
  CHECK(type == MPI_BYTE);
}

TEST_CASE("nesting is refused past its limit, even for duplicates", "[datatypes]") {
  const ReturningErrors class_of;
  MPI_Datatype type = MPI_INT, next = MPI_DATATYPE_NULL;
  int depth = 0, code = MPI_SUCCESS;
  for (; (code = MPI_Type_dup(type, &next)) == MPI_SUCCESS && depth < 5000; ++depth, type = next) {
    if (depth > 0) MPI_Type_free(&type);
  }
  CHECK(class_of(code) == MPI_ERR_TYPE);
  CHECK(depth == 1000);
  CHECK(picked_by(type, 2) == Numbers{0, 1});
  MPI_Type_free(&type);
}

}  // namespace
}  // namespace verbatim::tests
