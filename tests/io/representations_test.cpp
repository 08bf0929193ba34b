// external32, and representations that the program registers.
#include <array>
#include <cstdint>
#include <cstring>
#include <thread>

#include "tests/io/test_file.hpp"

namespace verbatim::tests {
namespace {

using namespace std::string_literals;

MPI_Aint extent_in(MPI_File file, MPI_Datatype type) {
  MPI_Aint extent = 0;
  MPI_File_get_type_extent(file, type, &extent);
  MPI_Type_free(&type);
  return extent;
}

TEST_CASE("external32 has the standard's bytes, and a file may end inside a struct", "[files]") {
  struct Record {
    char letter;
    long number;
    double real;
  } record{'a', -2, 1.5}, back[2]{};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_struct(3, std::array{1, 1, 1}.data(), std::array<MPI_Aint, 3>{0, 8, 16}.data(),
                         std::array{MPI_CHAR, MPI_LONG, MPI_DOUBLE}.data(), &type);
  MPI_Type_commit(&type);
  const TestFile file;
  MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, " External32", MPI_INFO_NULL);
  MPI_Status status{};
  MPI_File_write_at_all(file, 0, &record, 1, type, &status);
  MPI_File_write_at_all(file, 13, &record, 1, type, &status);
  REQUIRE(count_in(status, type) == 1);
  MPI_File_set_size(file, 20);
  REQUIRE(file.contents() == "a\xff\xff\xff\xfe\x3f\xf8\0\0\0\0\0\0a\xff\xff\xff\xfe\x3f\xf8"s);
  MPI_File_read_at_all(file, 0, back, 2, type, &status);
  int elements = 0;
  MPI_Get_elements(&status, type, &elements);
  REQUIRE((elements == 5 && back[0].real == 1.5 && back[1].letter == 'a' && back[1].number == -2 && back[1].real == 0));
  MPI_Type_free(&type);
}

TEST_CASE("in a file, displacements in extents scale and those in bytes stay", "[files]") {
  const TestFile file;
  MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "external32", MPI_INFO_NULL);
  const std::array<int, 2> lengths{1, 2}, starts{1, 5}, sizes{6, 8};
  const std::array<MPI_Aint, 2> bytes{0, 17};
  const std::array<MPI_Count, 2> wide_lengths{1, 2}, wide_starts{1, 5}, wide_sizes{6, 8};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const auto extent_after = [&](int /*code*/) { return extent_in(file, type); };
  REQUIRE(extent_after(MPI_Type_dup(MPI_LONG, &type)) == 4);
  REQUIRE(extent_after(MPI_Type_contiguous(3, MPI_DOUBLE_INT, &type)) == 36);
  REQUIRE(extent_after(MPI_Type_vector(2, 1, 3, MPI_LONG, &type)) == 16);
  REQUIRE(extent_after(MPI_Type_create_hvector_c(2, 1, 24, MPI_LONG, &type)) == 28);
  REQUIRE(extent_after(MPI_Type_indexed_c(2, wide_lengths.data(), wide_starts.data(), MPI_LONG, &type)) == 24);
  REQUIRE(extent_after(MPI_Type_create_hindexed(2, lengths.data(), bytes.data(), MPI_LONG, &type)) == 25);
  REQUIRE(extent_after(MPI_Type_create_indexed_block(2, 2, starts.data(), MPI_LONG, &type)) == 24);
  REQUIRE(extent_after(MPI_Type_create_hindexed_block(2, 1, bytes.data(), MPI_LONG, &type)) == 21);
  REQUIRE(extent_after(MPI_Type_create_struct(2, lengths.data(), bytes.data(), std::array{MPI_DOUBLE, MPI_CHAR}.data(),
                                              &type)) == 19);
  REQUIRE(extent_after(MPI_Type_create_resized(MPI_LONG, 0, 40, &type)) == 40);
  REQUIRE(extent_after(MPI_Type_create_subarray_c(2, wide_sizes.data(), wide_lengths.data(), wide_starts.data(),
                                                  MPI_ORDER_C, MPI_LONG, &type)) == 192);
  MPI_Type_create_darray(2, 1, 2, sizes.data(), std::array{MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC}.data(),
                         std::array{MPI_DISTRIBUTE_DFLT_DARG, 3}.data(), lengths.data(), MPI_ORDER_C, MPI_LONG, &type);
  MPI_Type_commit(&type);
  MPI_File_set_view(file, 0, MPI_LONG, type, "external32", MPI_INFO_NULL);
  MPI_Offset offset = 0;
  MPI_File_get_byte_offset(file, 4, &offset);
  REQUIRE((offset == 4 * 12 && extent_in(file, type) == 192));
}

/// Stores each int as eight bytes that hold ten times its value.
struct Tenfold {
  static int extent(MPI_Datatype type, MPI_Aint* size, void* /*state*/) {
    *size = type == MPI_INT ? 8 : MPI_UNDEFINED;
    return MPI_SUCCESS;
  }
  template <bool writes>
  static int convert(void* user, MPI_Datatype type, int count, void* file, MPI_Offset first, void* state) {
    auto& self = *static_cast<Tenfold*>(state);
    self.has_run_elsewhere |= std::this_thread::get_id() != self.thread;
    MPI_Aint lower_bound = 0, stride = 0;
    MPI_Type_get_extent(type, &lower_bound, &stride);
    for (int item = 0; item < count; ++item) {
      int& value = static_cast<int*>(user)[(first + item) * stride / sizeof(int)];
      std::int64_t& stored = static_cast<std::int64_t*>(file)[item];
      if (writes) stored = std::int64_t{10} * value;
      if (!writes) value = static_cast<int>(stored / 10);
    }
    return self.result;
  }

  int result = MPI_SUCCESS;
  std::thread::id thread = std::this_thread::get_id();
  bool has_run_elsewhere = false;
};

TEST_CASE("the program's callbacks convert, on its own thread", "[files]") {
  static Tenfold state;
  const auto add = [] {
    return MPI_Register_datarep("tenfold", Tenfold::convert<false>, Tenfold::convert<true>, Tenfold::extent, &state);
  };
  REQUIRE(add() == MPI_SUCCESS);
  require_error(add(), MPI_ERR_DUP_DATAREP, {"tenfold"});
  const TestFile file;
  file.return_errors();
  MPI_Datatype column = MPI_DATATYPE_NULL, spaced = MPI_DATATYPE_NULL;
  MPI_Type_vector(3, 1, size_of(), MPI_INT, &column);
  MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
  for (MPI_Datatype* type : {&column, &spaced}) MPI_Type_commit(type);
  require_error(MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "tenfold", MPI_INFO_NULL), MPI_ERR_VALUE_TOO_LARGE,
                {"MPI_CHAR"});
  MPI_File_set_view(file, MPI_Offset{8} * rank_in(), MPI_INT, column, "tenfold", MPI_INFO_NULL);
  const std::vector<int> values = dealt_ints(1, 3);
  REQUIRE(MPI_File_write_at_all(file, 0, values.data(), 3, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  std::vector<int> expected;
  for (const int value : ints_up_to(3 * size_of())) expected.insert(expected.end(), {10 * value, 0});
  REQUIRE(file.ints() == expected);

  MPI_File_set_size(file, 16 * size_of() + 3);
  std::vector<int> back(6, gap);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iread_at_all(file, 0, back.data(), 3, spaced, &request);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  MPI_Status status{};
  MPI_Wait(&request, &status);
  REQUIRE(back == std::vector{values[0], gap, values[1], gap, gap, gap});
  REQUIRE((count_in(status) == 2 && !state.has_run_elsewhere));

  state.result = MPI_ERR_OTHER;
  require_error(MPI_File_write_at_all(file, 0, values.data(), 3, MPI_INT, &status), MPI_ERR_CONVERSION,
                {"write callback"});
  require_error(MPI_File_read_at_all(file, 0, back.data(), 3, MPI_INT, &status), MPI_ERR_CONVERSION, {"read callback"});
  for (MPI_Datatype* type : {&column, &spaced}) MPI_Type_free(type);
}

}  // namespace
}  // namespace verbatim::tests
