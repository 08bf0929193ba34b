// Bad arguments and a failing disk: the class, the text, the handler, and that no rank is left waiting.
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "tests/io/faults.hpp"
#include "tests/io/test_file.hpp"

namespace verbatim::tests {
namespace {

int try_open(const std::string& name, int mode) {
  MPI_File file = MPI_FILE_NULL;
  const int code = MPI_File_open(MPI_COMM_WORLD, name.c_str(), mode, MPI_INFO_NULL, &file);
  REQUIRE(file == MPI_FILE_NULL);
  return code;
}

bool is_last_rank() { return rank_in() == size_of() - 1; }

TEST_CASE("opening fails on every rank, with the name and the reason", "[files]") {
  const TestFile file({}, "kept");
  const int writing = MPI_MODE_WRONLY | MPI_MODE_CREATE;
  require_error(try_open(file.name, writing | MPI_MODE_EXCL), MPI_ERR_FILE_EXISTS, {file.name});
  require_error(try_open(file.name + "/x", writing), MPI_ERR_BAD_FILE, {std::strerror(ENOTDIR)});
  require_error(try_open(file.folder.path, MPI_MODE_RDONLY), MPI_ERR_BAD_FILE, {std::strerror(EISDIR)});
  require_error(try_open(std::string(5000, 'x'), writing), MPI_ERR_BAD_FILE, {std::strerror(ENAMETOOLONG)});
  require_error(try_open("", writing), MPI_ERR_BAD_FILE, {"empty"});
  require_error(try_open(file.name + (is_last_rank() ? "2" : ""), MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE, {"data2"});
  for (const int mode : {0, MPI_MODE_RDONLY | MPI_MODE_RDWR, MPI_MODE_RDONLY | MPI_MODE_CREATE,
                         MPI_MODE_RDWR | MPI_MODE_SEQUENTIAL, MPI_MODE_RDWR | MPI_MODE_NOCHECK}) {
    require_error(try_open(file.name, mode), MPI_ERR_AMODE, {"amode"});
  }
  if (size_of() > 1) require_error(try_open(file.name, is_last_rank() ? writing : MPI_MODE_RDWR), MPI_ERR_NOT_SAME);
  require_error(MPI_File_delete((file.name + "2").c_str(), MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE, {"data2"});
  REQUIRE(file.contents() == "kept");
}

TEST_CASE("bad arguments change nothing", "[files]") {
  const TestFile file({}, "kept");
  file.return_errors();
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  int value = 0;
  MPI_Status* none = MPI_STATUS_IGNORE;
  require_error(MPI_File_write(file, &value, -1, MPI_INT, none), MPI_ERR_COUNT);
  require_error(MPI_File_write(file, &value, 3, MPI_BYTE, none), MPI_ERR_TYPE, {"etypes"});
  require_error(MPI_File_write_at(file, -1, &value, 1, MPI_INT, none), MPI_ERR_ARG, {"offset"});
  require_error(MPI_File_write_at(file, INT64_MAX / 2, &value, 1, MPI_INT, none), MPI_ERR_ARG, {"outside"});
  require_error(MPI_File_write_all_end(file, &value, none), MPI_ERR_IO, {"_begin"});
  require_error(MPI_File_seek(file, -1, MPI_SEEK_CUR), MPI_ERR_ARG);
  require_error(MPI_File_seek_shared(file, 0, SEEK_SET), MPI_ERR_ARG, {"whence"});
  require_error(MPI_File_set_size(file, -1), MPI_ERR_ARG);
  if (size_of() > 1) require_error(MPI_File_set_size(file, rank_in()), MPI_ERR_NOT_SAME);
  require_error(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), MPI_ERR_TYPE);
  require_error(MPI_File_set_view(file, is_last_rank() ? -2 : 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL),
                MPI_ERR_ARG);
  require_error(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "xdr", MPI_INFO_NULL), MPI_ERR_UNSUPPORTED_DATAREP,
                {"xdr"});
  for (const auto& [starts, fault] :
       {std::pair{std::array{-1, 4}, "negative"}, {{4, 0}, "decrease"}, {{0, 1}, "overlap"}}) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_indexed_block(2, 2, starts.data(), MPI_INT, &type);
    MPI_Type_commit(&type);
    require_error(MPI_File_set_view(file, 8, MPI_INT, type, "native", MPI_INFO_NULL), MPI_ERR_IO, {"filetype", fault});
    MPI_Type_free(&type);
  }
  require_error(MPI_File_sync(MPI_FILE_NULL), MPI_ERR_FILE);
  MPI_Offset position = -1;
  MPI_File_get_position(file, &position);
  REQUIRE((position == 0 && file.contents() == "kept"));

  const TestFile read_only({}, "", MPI_MODE_RDONLY), write_only({}, "", MPI_MODE_WRONLY);
  read_only.return_errors();
  write_only.return_errors();
  require_error(MPI_File_write_all(read_only, &value, 1, MPI_INT, none), MPI_ERR_READ_ONLY, {read_only.name});
  require_error(MPI_File_read(write_only, &value, 1, MPI_INT, none), MPI_ERR_ACCESS, {write_only.name});
}

TEST_CASE("one rank's bad argument leaves the others' collective write whole", "[files]") {
  const TestFile file;
  file.return_errors();
  file.deal(1);
  const int count = is_last_rank() ? -1 : 1;
  for (const auto write : {MPI_File_write_all, MPI_File_write_ordered}) {
    MPI_File_set_size(file, 0);
    const int own = rank_in();
    REQUIRE(class_of(write(file, &own, count, MPI_INT, MPI_STATUS_IGNORE)) ==
            (is_last_rank() ? MPI_ERR_COUNT : MPI_SUCCESS));
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    REQUIRE(file.ints() == ints_up_to(size_of() - 1));
  }
}

TEST_CASE("one rank's bad info or name fails a collective call on all", "[files]") {
  const TestFile file;
  file.return_errors();
  MPI_Info freed = OwnedInfo({}).info;
  MPI_Info info = is_last_rank() ? freed : MPI_INFO_NULL;
  require_error(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", info), MPI_ERR_INFO);
  require_error(MPI_File_set_info(file, info), MPI_ERR_INFO);
  MPI_File other = MPI_FILE_NULL;
  require_error(MPI_File_open(MPI_COMM_WORLD, file.name.c_str(), MPI_MODE_RDONLY, info, &other), MPI_ERR_INFO);
  require_error(MPI_File_open(MPI_COMM_WORLD, is_last_rank() ? nullptr : file.name.c_str(), MPI_MODE_RDONLY,
                              MPI_INFO_NULL, &other),
                MPI_ERR_ARG);
}

TEST_CASE("copies of a file type that overlap are not written", "[files]") {
  const TestFile file({}, "kept");
  file.return_errors();
  MPI_Datatype squeezed = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, 2, &squeezed);
  MPI_Type_commit(&squeezed);
  MPI_File_set_view(file, 0, MPI_INT, squeezed, "native", MPI_INFO_NULL);
  MPI_Type_free(&squeezed);
  require_error(MPI_File_write(file, "AAAABBBB", 2, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_IO, {"overlap"});
  REQUIRE(file.contents() == "kept");
}

TEST_CASE("an aggregator without memory fails every rank, and the file stays usable", "[file-memory]") {
  const TestFile file(HintList{{"cb_buffer_size", "1G"}, {"cb_nodes", "1"}});
  file.return_errors();
  MPI_Datatype far_apart = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_INT, 0, 900 << 20, &far_apart);
  MPI_Type_commit(&far_apart);
  MPI_File_set_view(file, MPI_Offset{4} * rank_in(), MPI_INT, far_apart, "native", MPI_INFO_NULL);
  MPI_Type_free(&far_apart);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  rlimit before{};
  getrlimit(RLIMIT_AS, &before);
  const rlimit tight{pages * getpagesize() + (300 << 20), before.rlim_max};
  REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
  require_error(MPI_File_write_all(file, ints_up_to(2).data(), 2, MPI_INT, MPI_STATUS_IGNORE), MPI_ERR_NO_MEM);
  file.deal(1);
  REQUIRE(MPI_File_write_all(file, dealt_ints(1, 9).data(), 9, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  setrlimit(RLIMIT_AS, &before);
  REQUIRE(file.ints() == ints_up_to(9 * size_of()));
}

TEST_CASE("a full device fails every rank of a collective write", "[files]") {
  MPI_File file = MPI_FILE_NULL;
  const OwnedInfo hints({{"romio_cb_write", "enable"}, {"cb_buffer_size", "4K"}, {"cb_nodes", "1"}});
  REQUIRE(MPI_File_open(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, hints, &file) == MPI_SUCCESS);
  const std::string bytes(50000, 'x');
  require_error(
      MPI_File_write_at_all(file, MPI_Offset{50000} * rank_in(), bytes.data(), 50000, MPI_CHAR, MPI_STATUS_IGNORE),
      MPI_ERR_NO_SPACE, {"/dev/full", std::strerror(ENOSPC)});
  REQUIRE(MPI_File_close(&file) == MPI_SUCCESS);
}

TEST_CASE("sync and close reach the disk, and one rank's failure there is everyone's", "[files]") {
  TestFile file;
  file.return_errors();
  Faults faults;
  MPI_File_write_ordered(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  REQUIRE((MPI_File_sync(file) == MPI_SUCCESS && faults.syncs == 1));
  MPI_File_write_ordered(file, "y", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  faults.sync_error = is_last_rank() ? EIO : 0;
  require_error(MPI_File_sync(file), MPI_ERR_IO, {"sync", file.name, std::strerror(EIO)});
  faults.sync_error = 0;
  faults.close_error = is_last_rank() ? EDQUOT : 0;
  require_error(MPI_File_close(&file.handle), MPI_ERR_QUOTA, {"close", file.name, std::strerror(EDQUOT)});
  REQUIRE((file.handle == MPI_FILE_NULL && faults.syncs == (is_last_rank() ? 3 : 2)));
}

TEST_CASE("the error of a freed request comes with the next sync", "[files]") {
  const TestFile file;
  file.return_errors();
  Faults faults;
  faults.error = ENOSPC;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite(file, "x", is_last_rank(), MPI_CHAR, &request);
  for (int is_done = GENERATE(0, 1); !is_done;) MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  require_error(MPI_File_sync(file), MPI_ERR_NO_SPACE, {file.name});
  REQUIRE(MPI_File_sync(file) == MPI_SUCCESS);
}

std::vector<std::pair<MPI_File, int>> handled_errors;
void note_file_error(MPI_File* file, int* code, ...) { handled_errors.emplace_back(*file, class_of(*code)); }

TEST_CASE("errors go to the file's handler, which it has from MPI_FILE_NULL", "[files]") {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
  REQUIRE(handler == MPI_ERRORS_RETURN);
  MPI_File_create_errhandler(note_file_error, &handler);
  MPI_File_set_errhandler(MPI_FILE_NULL, handler);
  MPI_Errhandler_free(&handler);
  try_open("", MPI_MODE_RDONLY);
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, "/dev/full", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_File_iwrite(file, "x", 1, MPI_CHAR, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_call_errhandler(file, MPI_ERR_OTHER);
  REQUIRE(handled_errors ==
          decltype(handled_errors){{MPI_FILE_NULL, MPI_ERR_BAD_FILE}, {file, MPI_ERR_NO_SPACE}, {file, MPI_ERR_OTHER}});
  MPI_File stale = file;
  MPI_File_close(&file);
  require_error(MPI_File_sync(stale), MPI_ERR_FILE);
}

}  // namespace
}  // namespace verbatim::tests
