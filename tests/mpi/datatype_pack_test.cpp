#include <climits>
#include <complex>
#include <cstdint>

#include "tests/mpi/datatype_support.hpp"

namespace verbatim::tests {
namespace {

using Bytes = std::vector<std::uint8_t>;

/// The external32 form of a value, which must also come back from it unchanged.
template <class T>
Bytes external(const T& value, MPI_Datatype type) {
  MPI_Aint size = 0, position = 0;
  MPI_Pack_external_size("external32", 1, type, &size);
  Bytes packed(size);
  MPI_Pack_external("external32", &value, 1, type, packed.data(), size, &position);
  CHECK(position == size);
  T restored{};
  position = 0;
  MPI_Unpack_external("external32", packed.data(), size, &position, &restored, 1, type);
  CHECK(position == size);
  CHECK((restored == value));
  return packed;
}

TEST_CASE("packing appends, and unpacking leaves the gaps alone", "[datatypes]") {
  const Derived spaced(MPI_Type_vector, 3, 1, 2, MPI_INT);
  const char letter = 'v';
  const std::vector numbers{1, 2, 3, 4, 5};
  int size = 0;
  MPI_Pack_size(1, spaced, MPI_COMM_SELF, &size);
  CHECK(size == 12);
  Bytes packed(13);
  MPI_Count end = 0;
  MPI_Pack_c(&letter, 1, MPI_CHAR, packed.data(), 13, &end, MPI_COMM_SELF);
  MPI_Pack_c(numbers.data(), 1, spaced, packed.data(), 13, &end, MPI_COMM_SELF);
  CHECK(end == 13);
  CHECK(packed[0] == 'v');

  std::vector<int> restored(5, -1);
  int position = 1;
  MPI_Unpack(packed.data(), 13, &position, restored.data(), 1, spaced, MPI_COMM_SELF);
  CHECK(position == 13);
  CHECK(restored == std::vector{1, -1, 3, -1, 5});
}

TEST_CASE("absolute addresses are relative to MPI_BOTTOM", "[datatypes]") {
  static int far = 7;
  int near[2] = {8, 9};
  MPI_Aint addresses[2] = {}, second = 0;
  MPI_Get_address(&far, &addresses[0]);
  MPI_Get_address(&near[0], &addresses[1]);
  MPI_Get_address(&near[1], &second);
  CHECK(MPI_Aint_diff(second, addresses[1]) == 4);
  addresses[1] = MPI_Aint_add(addresses[1], 4);
  const Derived both(MPI_Type_create_hindexed_block, 2, 1, addresses, MPI_INT);
  std::vector<int> packed(2);
  int position = 0;
  MPI_Pack(MPI_BOTTOM, 1, both, packed.data(), 8, &position, MPI_COMM_SELF);
  CHECK(packed == std::vector{7, 9});
}

TEST_CASE("a pack that cannot be done changes nothing", "[datatypes]") {
  const ReturningErrors class_of;
  std::vector numbers{1, 2, 3};
  Bytes packed(12);
  int position = 1, size = -1;
  MPI_Aint far_position = 1;
  CHECK(class_of(MPI_Pack(numbers.data(), 3, MPI_INT, packed.data(), 12, &position, MPI_COMM_SELF)) ==
        MPI_ERR_TRUNCATE);
  CHECK(class_of(MPI_Unpack(packed.data(), 12, &position, numbers.data(), 3, MPI_INT, MPI_COMM_SELF)) ==
        MPI_ERR_TRUNCATE);
  CHECK(class_of(MPI_Pack(numbers.data(), -1, MPI_INT, packed.data(), 12, &position, MPI_COMM_SELF)) == MPI_ERR_COUNT);
  CHECK(class_of(MPI_Pack(numbers.data(), 1, MPI_INT, nullptr, 12, &position, MPI_COMM_SELF)) == MPI_ERR_ARG);
  CHECK(class_of(MPI_Pack_external("external32", numbers.data(), 3, MPI_INT, packed.data(), 12, &far_position)) ==
        MPI_ERR_TRUNCATE);
  CHECK(class_of(MPI_Pack_external("other", numbers.data(), 1, MPI_INT, packed.data(), 12, &far_position)) ==
        MPI_ERR_UNSUPPORTED_DATAREP);
  CHECK(class_of(MPI_Pack_size(INT_MAX, MPI_INT, MPI_COMM_SELF, &size)) == MPI_SUCCESS);
  CHECK(size == MPI_UNDEFINED);

  MPI_Datatype uncommitted = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(1, MPI_INT, &uncommitted);
  CHECK(class_of(MPI_Pack(numbers.data(), 1, uncommitted, packed.data(), 12, &position, MPI_COMM_SELF)) ==
        MPI_ERR_TYPE);
  MPI_Type_free(&uncommitted);
  CHECK(position == 1);
  CHECK(far_position == 1);
  CHECK(packed == Bytes(12));
  CHECK(numbers == std::vector{1, 2, 3});
}

TEST_CASE("external32 is big-endian, with the standard's sizes", "[datatypes]") {
  CHECK(external(0x01020304, MPI_INT) == Bytes{1, 2, 3, 4});
  CHECK(external(-2L, MPI_LONG) == Bytes{0xff, 0xff, 0xff, 0xfe});
  CHECK(external(0xf0000001UL, MPI_UNSIGNED_LONG) == Bytes{0xf0, 0, 0, 1});
  CHECK(external(L'\x20ac', MPI_WCHAR) == Bytes{0x20, 0xac});
  CHECK(external(1.0, MPI_DOUBLE) == Bytes{0x3f, 0xf0, 0, 0, 0, 0, 0, 0});
  CHECK(external(std::complex(1.0F, -2.0F), MPI_C_FLOAT_COMPLEX) == Bytes{0x3f, 0x80, 0, 0, 0xc0, 0, 0, 0});
  CHECK(external(-1.5L, MPI_LONG_DOUBLE) == Bytes{0xbf, 0xff, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  CHECK(external(std::complex(1 / 3.0L, 1e4000L), MPI_C_LONG_DOUBLE_COMPLEX).size() == 32);
  CHECK(external(std::pair<short, int>(5, 6), MPI_SHORT_INT) == Bytes{0, 5, 0, 0, 0, 6});
  CHECK(external(std::array<short, 3>{1, 0, 2}, Derived(MPI_Type_vector, 2, 1, 2, MPI_SHORT)) == Bytes{0, 1, 0, 2});
}

}  // namespace
}  // namespace verbatim::tests
