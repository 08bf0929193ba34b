// Ranks and jobs that use one file at the same time.
#include <algorithm>
#include <fstream>
#include <thread>

#include "tests/io/faults.hpp"
#include "tests/io/test_file.hpp"

namespace verbatim::tests {
namespace {

TEST_CASE("records written at the shared pointer are all there, whole and in each rank's order", "[files]") {
  const TestFile file;
  constexpr int records = 200;
  for (int record = 0; record < records; ++record) {
    MPI_File_write_shared(file, std::vector{rank_in(), record}.data(), 2, MPI_INT, MPI_STATUS_IGNORE);
  }
  const std::vector<int> values = file.ints();
  std::vector<int> next(size_of());
  for (std::size_t at = 0; at < values.size(); at += 2) REQUIRE(values[at + 1] == next.at(values[at])++);
  REQUIRE(next == std::vector(size_of(), records));
  REQUIRE(file.folder.names() == std::vector<std::string>{"data"});

  MPI_Offset position = 0;
  MPI_File_seek_shared(file, -8, MPI_SEEK_END);
  MPI_File_seek_shared(file, -8, MPI_SEEK_CUR);
  MPI_File_get_position_shared(file, &position);
  REQUIRE(position == 8 * records * size_of() - 16);
}

TEST_CASE("a sequential file's view starts at the shared pointer", "[files]") {
  const TestFile file({}, "", MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL);
  for (int part = 0; part < 2; ++part) {
    MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    const int value = part * size_of() + rank_in();
    MPI_File_write_ordered(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  }
  REQUIRE(file.ints() == ints_up_to(2 * size_of()));
}

TEST_CASE("in atomic mode a reader sees one write whole", "[files]") {
  constexpr int count = 64;
  const TestFile file(HintList{{"romio_ds_read", "disable"}}, std::string(8 * count, '\0'));
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
  MPI_Type_commit(&spaced);
  MPI_File_set_view(file, 0, MPI_INT, spaced, "native", MPI_INFO_NULL);
  MPI_Type_free(&spaced);
  MPI_File_set_atomicity(file, 1);
  for (int step = 0; step < 150; ++step) {
    const std::vector<int> own(count, step * size_of() + rank_in());
    std::vector<int> seen(count);
    MPI_Request request = MPI_REQUEST_NULL;
    if (step % 3 == 0) MPI_File_write_at(file, 0, own.data(), count, MPI_INT, MPI_STATUS_IGNORE);
    if (step % 3 == 1) MPI_File_write_at_all(file, 0, own.data(), count, MPI_INT, MPI_STATUS_IGNORE);
    if (step % 3 == 2) MPI_File_iwrite_at(file, 0, own.data(), count, MPI_INT, &request);
    MPI_File_read_at(file, 0, seen.data(), count, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(std::ranges::count(seen, seen[0]) == count);
  }
}

TEST_CASE("in atomic mode the size is never that of half a write", "[files]") {
  constexpr int count = 20000;
  const TestFile file;
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
  MPI_Type_commit(&spaced);
  MPI_File_set_view(file, 0, MPI_INT, spaced, "native", MPI_INFO_NULL);
  MPI_Type_free(&spaced);
  MPI_File_set_atomicity(file, 1);
  if (rank_in() == 0) MPI_File_write(file, ints_up_to(count).data(), count, MPI_INT, MPI_STATUS_IGNORE);
  MPI_Offset size = 0;
  while (size == 0) MPI_File_get_size(file, &size);
  REQUIRE(size == 8 * count - 4);
}

TEST_CASE("a hole keeps what another job writes to it in the midst of a write", "[files]") {
  const TestFile file({{"romio_cb_write", GENERATE("enable", "disable")}, {"romio_ds_write", "enable"}},
                      std::string(400, '.'));
  // All ranks write the same bytes, so their sizes add up to more than the stretch that has the holes.
  MPI_Datatype spaced = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_SHORT, 0, 4, &spaced);
  MPI_Type_commit(&spaced);
  MPI_File_set_view(file, 0, MPI_BYTE, spaced, "native", MPI_INFO_NULL);
  MPI_Type_free(&spaced);
  Faults faults;
  faults.holds_writes = rank_in() == 0;
  std::thread other_job([&] {
    if (!faults.holds_writes) return;
    while (faults.held_writes == 0) std::this_thread::yield();
    std::fstream stream(file.name);
    for (int hole = 2; hole < 400; hole += 4) stream.seekp(hole) << "oo" << std::flush;
    faults.holds_writes = false;
  });
  MPI_File_write_all(file, std::string(200, 'x').data(), 200, MPI_CHAR, MPI_STATUS_IGNORE);
  other_job.join();
  std::string expected;
  while (expected.size() < 400) expected += "xxoo";
  REQUIRE(file.contents() == expected);
}

}  // namespace
}  // namespace verbatim::tests
