// Names, modes, hints and views, and the system calls that an access takes.
#include <fcntl.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

#include "tests/io/faults.hpp"
#include "tests/io/test_file.hpp"

namespace verbatim::tests {
namespace {

constexpr int creating = MPI_MODE_CREATE | MPI_MODE_RDWR;

std::string bytes_of(const std::vector<int>& ints) {
  return {reinterpret_cast<const char*>(ints.data()), ints.size() * sizeof(int)};
}

MPI_Datatype committed(MPI_Datatype type) {
  MPI_Type_commit(&type);
  return type;
}

TEST_CASE("a name is text, after any of ROMIO's prefixes", "[files]") {
  const Folder folder;
  const std::string name = GENERATE("12:30 run\n\xff ", "ufs:x", "lustre:");
  const std::string prefix = GENERATE("", "ufs:", "NFS:");
  const std::string path = folder.path + "/" + name;
  MPI_File file = MPI_FILE_NULL;
  REQUIRE(MPI_File_open(MPI_COMM_WORLD, (prefix + path).c_str(), creating, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  REQUIRE(MPI_File_write_ordered(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  REQUIRE(folder.names() == std::vector{name});
  REQUIRE(MPI_File_close(&file) == MPI_SUCCESS);
  REQUIRE(read_whole(path) == std::string(size_of(), 'x'));
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank_in() == 0) REQUIRE(MPI_File_delete((prefix + path).c_str(), MPI_INFO_NULL) == MPI_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
  REQUIRE(folder.names().empty());
}

TEST_CASE("a file is deleted on close though the program has changed its folder", "[files]") {
  const Folder folder;
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path);
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, "a:b", creating | MPI_MODE_DELETE_ON_CLOSE, OwnedInfo(HintList{{"file_perm", " 600"}}),
                &file);
  REQUIRE(std::filesystem::status("a:b").permissions() == std::filesystem::perms{0600});
  std::filesystem::current_path(before);
  REQUIRE(MPI_File_close(&file) == MPI_SUCCESS);
  REQUIRE((file == MPI_FILE_NULL && folder.names().empty()));
}

TEST_CASE("appending starts both pointers at the end, and sizes change as asked", "[files]") {
  const TestFile file({}, "abc", MPI_MODE_RDWR | MPI_MODE_APPEND);
  MPI_Offset position = 0, size = 0;
  MPI_File_get_position(file, &position);
  REQUIRE(position == 3);
  MPI_File_write_ordered(file, "d", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  REQUIRE(file.contents() == "abc" + std::string(size_of(), 'd'));
  MPI_File_set_size(file, 2);
  MPI_File_preallocate(file, 1);
  REQUIRE(file.contents() == "ab");
  MPI_File_preallocate(file, 4);
  MPI_File_get_size(file, &size);
  REQUIRE((size == 4 && file.contents() == std::string("ab\0\0", 4)));
}

TEST_CASE("hints are read as people type them, and those in force are reported", "[files]") {
  const TestFile file({{"cb_buffer_size", " 2 MiB "},
                       {"striping_unit", "64k"},
                       {"cb_nodes", "1000"},
                       {"romio_cb_write", "Enable"},
                       {"romio_ds_write", "enable"},
                       {"ind_rd_buffer_size", "4kb"},
                       {"unknown", "1"}});
  REQUIRE(file.hint("cb_buffer_size") == "2097152");
  REQUIRE(file.hint("cb_block_size") == "65536");
  REQUIRE(file.hint("cb_nodes") == std::to_string(size_of()));
  REQUIRE(file.hint("romio_cb_write") == "enable");
  REQUIRE(file.hint("romio_ds_write") == "disable");
  REQUIRE(file.hint("ind_rd_buffer_size") == "4096");
  REQUIRE(file.hint("filename") == file.name);
  REQUIRE(file.hint("unknown") == "absent");
  // Ranks that cut the file differently would exchange the wrong bytes.
  MPI_File_set_info(
      file, OwnedInfo({{"cb_buffer_size", std::to_string((rank_in() + 1) << 16)}, {"collective_buffering", "FALSE"}}));
  REQUIRE((file.hint("cb_buffer_size") == "65536" && file.hint("romio_cb_read") == "disable"));
}

TEST_CASE("a collective read past the end counts what is there", "[files]") {
  const TestFile file({{"romio_cb_read", GENERATE("enable", "disable")}}, bytes_of(ints_up_to(10)));
  std::vector<int> values(4, gap), expected = values;
  MPI_Status status{};
  MPI_File_read_at_all(file, MPI_Offset{16} * rank_in(), values.data(), 4, MPI_INT, &status);
  const int count = std::clamp(10 - 4 * rank_in(), 0, 4);
  for (int at = 0; at < count; ++at) expected[at] = 4 * rank_in() + at;
  REQUIRE((count_in(status) == count && values == expected));
}

TEST_CASE("a view that is only read may repeat bytes", "[files]") {
  const TestFile file(HintList{{"romio_cb_read", "enable"}}, bytes_of(ints_up_to(20)), MPI_MODE_RDONLY);
  const std::array starts{2, 3, 3};
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_indexed_block(3, 2, starts.data(), MPI_INT, &type);
  MPI_File_set_view(file, 0, MPI_INT, committed(type), "native", MPI_INFO_NULL);
  MPI_Type_free(&type);
  std::vector<int> values(8);
  MPI_File_read_all(file, values.data(), 8, MPI_INT, MPI_STATUS_IGNORE);
  REQUIRE(values == std::vector{2, 3, 3, 4, 3, 4, 5, 6});

  MPI_Offset displacement = -1;
  MPI_Datatype etype = MPI_DATATYPE_NULL;
  std::array<char, MPI_MAX_DATAREP_STRING> name{};
  MPI_File_get_view(file, &displacement, &etype, &type, name.data());
  int size = 0;
  MPI_Type_size(type, &size);
  REQUIRE((displacement == 0 && etype == MPI_INT && size == 24 && name.data() == std::string("native")));
  MPI_Type_free(&type);
}

TEST_CASE("a contiguous write is one system call on the program's own buffer", "[files]") {
  const TestFile file;
  const std::vector<int> values = dealt_ints(1 << 19, 1);
  const MPI_Offset offset = MPI_Offset{4 << 19} * rank_in();
  for (const auto write : {MPI_File_write_at, MPI_File_write_at_all}) {
    const Faults faults;
    write(file, offset, values.data(), 1 << 19, MPI_INT, MPI_STATUS_IGNORE);
    REQUIRE((faults.writes == 1 && faults.reads == 0 && faults.last_written == values.data()));
  }
  REQUIRE((file.ints() == ints_up_to(size_of() << 19)));
}

TEST_CASE("interleaved blocks reach the disk in a few aligned calls, by the chosen aggregators", "[files]") {
  const TestFile file({{"cb_buffer_size", "128K"}, {"striping_unit", "64K"}, {"cb_config_list", "elsewhere:3, *:1"}});
  file.deal(8);
  const std::vector<int> values = dealt_ints(8, 8192);
  std::vector<int> back(values.size());
  Faults faults;
  faults.alignment = 64 << 10;
  MPI_File_write_at_all(file, 0, values.data(), 8 * 8192, MPI_INT, MPI_STATUS_IGNORE);
  REQUIRE((faults.reads == 0 && faults.misaligned_writes == 0));
  MPI_File_read_at_all(file, 0, back.data(), 8 * 8192, MPI_INT, MPI_STATUS_IGNORE);
  REQUIRE(sum_over_ranks(faults.writes > 0) == std::stol(file.hint("cb_nodes")));
  REQUIRE(sum_over_ranks(faults.writes + faults.reads) == (size_of() > 1 ? 4 * size_of() : 2));
  REQUIRE((back == values && file.ints() == ints_up_to(8 * 8192 * size_of())));
}

TEST_CASE("aggregators are spread over the hosts", "[file-hosts]") {
  const TestFile file(HintList{{"cb_nodes", "2"}, {"romio_cb_write", "enable"}});
  const Faults faults;
  MPI_File_write_at_all(file, MPI_Offset{1 << 20} * rank_in(), std::string(1 << 20, 'x').data(), 1 << 20, MPI_CHAR,
                        MPI_STATUS_IGNORE);
  MPI_Comm host = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  int writers = faults.writes > 0;
  MPI_Allreduce(MPI_IN_PLACE, &writers, 1, MPI_INT, MPI_SUM, host);
  REQUIRE((size_of(host) == 2 && writers == 1));
  MPI_Comm_free(&host);
}

TEST_CASE("a rank's small blocks are read through a sieve", "[files]") {
  const TestFile file({}, bytes_of(ints_up_to(4096 * size_of())));
  file.deal(2);
  std::vector<int> values(4096);
  const Faults faults;
  MPI_File_read(file, values.data(), 4096, MPI_INT, MPI_STATUS_IGNORE);
  REQUIRE((faults.reads == 1 && values == dealt_ints(2, 2048)));
}

TEST_CASE("a collective access over a vast and nearly empty range is quick", "[files]") {
  const TestFile file(HintList{{"cb_buffer_size", "4096"}});
  constexpr MPI_Aint stride = MPI_Aint{1} << 40;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_hvector(3, 1, stride, MPI_INT, &type);
  MPI_File_set_view(file, MPI_Offset{4} * rank_in(), MPI_INT, committed(type), "native", MPI_INFO_NULL);
  MPI_Type_free(&type);
  MPI_File_write_all(file, dealt_ints(1, 3).data(), 3, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_set_view(file, 2 * stride, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  int last = gap;
  MPI_File_read_at_all(file, size_of() - 1, &last, 1, MPI_INT, MPI_STATUS_IGNORE);
  REQUIRE(last == 3 * size_of() - 1);
}

TEST_CASE("many ranks write together, some with nothing", "[files][file-crowd]") {
  const TestFile file({{"cb_buffer_size", "4096"}, {"cb_nodes", "5"}}, std::string(4 * 3 * 1000 * size_of(), '\0'));
  file.deal(3);
  MPI_File_write_all(file, dealt_ints(3, 1000).data(), rank_in() % 3 == 1 ? 0 : 3000, MPI_INT, MPI_STATUS_IGNORE);
  std::vector<int> expected = ints_up_to(3000 * size_of());
  for (int& value : expected) value = value / 3 % size_of() % 3 == 1 ? 0 : value;
  REQUIRE((file.ints() == expected));
}

TEST_CASE("a pipe is written in sequence", "[files]") {
  const Folder folder;
  const std::string name = folder.path + "/pipe";
  std::string received;
  std::thread reader;
  if (rank_in() == 0) {
    REQUIRE(mkfifo(name.c_str(), 0600) == 0);
    reader = std::thread([&] { received = read_whole(name); });
  }
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, name.c_str(), MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, &file);
  require_error(MPI_File_write_at(file, 0, "", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_UNSUPPORTED_OPERATION);
  std::string expected;
  for (int rank = 0; rank < size_of(); ++rank) expected += static_cast<char>('a' + rank);
  // The last rank would be first, if the ranks did not take turns.
  std::this_thread::sleep_for(std::chrono::milliseconds(size_of() - rank_in()));
  REQUIRE(MPI_File_write_ordered(file, &expected[rank_in()], 1, MPI_CHAR, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  REQUIRE(MPI_File_close(&file) == MPI_SUCCESS);
  if (rank_in() != 0) return;
  reader.join();
  REQUIRE(received == expected);
}

TEST_CASE("writes to a pipe at the shared pointer stay whole and in order, and hold up no other file", "[files]") {
  const TestFile other;
  const std::string name = other.folder.path + "/pipe";
  if (rank_in() == 0) REQUIRE(mkfifo(name.c_str(), 0600) == 0);
  // It lets the writers open the pipe, and reads nothing.
  const int idle_reader = rank_in() == 0 ? open(name.c_str(), O_RDONLY | O_NONBLOCK) : -1;
  MPI_File file = MPI_FILE_NULL;
  MPI_File_open(MPI_COMM_WORLD, name.c_str(), MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, &file);
  constexpr int size = 300000;
  const std::string first(size, static_cast<char>('a' + rank_in())), second(size, static_cast<char>('A' + rank_in()));
  std::array<MPI_Request, 2> requests{};
  MPI_File_iwrite_shared(file, first.data(), size, MPI_CHAR, &requests[0]);
  MPI_File_iwrite_at(other, rank_in(), "x", 1, MPI_CHAR, &requests[1]);
  MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);

  std::string received;
  std::thread reader([&] { received = rank_in() == 0 ? read_whole(name) : ""; });
  MPI_File_write_shared(file, second.data(), size, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  reader.join();
  if (rank_in() != 0) return;
  close(idle_reader);
  REQUIRE(std::ssize(received) == 2L * size * size_of());
  received.erase(std::unique(received.begin(), received.end()), received.end());
  REQUIRE(std::ssize(received) == 2L * size_of());
  for (int rank = 0; rank < size_of(); ++rank)
    CHECK(received.find(static_cast<char>('a' + rank)) < received.find(static_cast<char>('A' + rank)));
}

TEST_CASE("all ranks write a file that they create read-only", "[files][another-user]") {
  const Folder folder;
  std::filesystem::permissions(folder.path, std::filesystem::perms::all);
  const std::string name = folder.path + "/data";
  // Root may open anything.
  constexpr uid_t nobody = 65534;
  const int user = setfsuid(nobody);
  MPI_File file = MPI_FILE_NULL;
  const int code = MPI_File_open(MPI_COMM_WORLD, name.c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY,
                                 OwnedInfo(HintList{{"file_perm", "0400"}}), &file);
  setfsuid(user);
  REQUIRE(code == MPI_SUCCESS);
  MPI_File_write_at(file, rank_in(), "x", 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  CHECK(read_whole(name) == std::string(size_of(), 'x'));
  CHECK(std::filesystem::status(name).permissions() == std::filesystem::perms::owner_read);
}

TEST_CASE("more than 2^31 bytes move in one call", "[file-huge]") {
  const TestFile file({{"romio_cb_write", GENERATE("enable", "disable")}}, "",
                      MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
  const MPI_Count count = rank_in() == 0 ? (MPI_Count{1} << 31) + 4099 : 0;
  std::vector<unsigned char> bytes(count);
  for (MPI_Count at = 0; at < count; at += 4097) bytes[at] = at % 251;
  MPI_File_write_at_all_c(file, 1, bytes.data(), count, MPI_BYTE, MPI_STATUS_IGNORE);
  std::vector<unsigned char> back(count, 1);
  MPI_Status status{};
  MPI_File_read_at_c(file, 1, back.data(), count, MPI_BYTE, &status);
  MPI_Count moved = 0;
  MPI_Get_count_c(&status, MPI_BYTE, &moved);
  REQUIRE((moved == count && back == bytes));
}

}  // namespace
}  // namespace verbatim::tests
