#include "tests/io/test_file.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <sstream>

namespace verbatim::tests {

Folder::Folder() {
  std::array<char, 4096> name{};
  if (rank_in() == 0) {
    (std::filesystem::temp_directory_path() / "verbatim-files-XXXXXX").string().copy(name.data(), name.size() - 1);
    REQUIRE(mkdtemp(name.data()) != nullptr);
  }
  MPI_Bcast(name.data(), name.size(), MPI_CHAR, 0, MPI_COMM_WORLD);
  path = name.data();
}

Folder::~Folder() {
  // A rank that has failed would wait here for ever.
  if (std::uncaught_exceptions() == 0) MPI_Barrier(MPI_COMM_WORLD);
  if (rank_in() == 0) std::filesystem::remove_all(path);
}

std::vector<std::string> Folder::names() const {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(path)) found.push_back(entry.path().filename());
  MPI_Barrier(MPI_COMM_WORLD);
  return found;
}

OwnedInfo::OwnedInfo(const HintList& hints) {
  MPI_Info_create(&info);
  for (const auto& [key, value] : hints) MPI_Info_set(info, key.c_str(), value.c_str());
}

TestFile::TestFile(const HintList& hints, const std::string& contents, int mode) {
  if (rank_in() == 0) std::ofstream(name) << contents;
  REQUIRE(MPI_File_open(MPI_COMM_WORLD, name.c_str(), mode, OwnedInfo(hints), &handle) == MPI_SUCCESS);
  MPI_File_set_errhandler(handle, MPI_ERRORS_ARE_FATAL);
}

TestFile::~TestFile() {
  if (handle != MPI_FILE_NULL && std::uncaught_exceptions() == 0) MPI_File_close(&handle);
}

std::string TestFile::contents() const {
  MPI_Barrier(MPI_COMM_WORLD);
  std::string bytes = read_whole(name);
  MPI_Barrier(MPI_COMM_WORLD);
  return bytes;
}

std::vector<int> TestFile::ints() const {
  const std::string bytes = contents();
  std::vector<int> values(bytes.size() / sizeof(int));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(int));
  return values;
}

std::string TestFile::hint(const char* key) const {
  MPI_Info info = MPI_INFO_NULL;
  MPI_File_get_info(handle, &info);
  std::array<char, MPI_MAX_INFO_VAL> value{};
  int length = value.size(), found = 0;
  MPI_Info_get_string(info, key, &length, value.data(), &found);
  MPI_Info_free(&info);
  return found ? value.data() : "absent";
}

void TestFile::deal(int block) const {
  MPI_Datatype ints = MPI_DATATYPE_NULL, spaced = MPI_DATATYPE_NULL;
  const auto bytes = static_cast<MPI_Aint>(block * sizeof(int));
  MPI_Type_contiguous(block, MPI_INT, &ints);
  MPI_Type_create_resized(ints, 0, bytes * size_of(), &spaced);
  MPI_Type_commit(&spaced);
  MPI_File_set_view(handle, bytes * rank_in(), MPI_INT, spaced, "native", MPI_INFO_NULL);
  MPI_Type_free(&ints);
  MPI_Type_free(&spaced);
}

std::string read_whole(const std::string& name) {
  std::ostringstream bytes;
  bytes << std::ifstream(name).rdbuf();
  return bytes.str();
}

int count_in(const MPI_Status& status, MPI_Datatype type) {
  int count = 0;
  MPI_Get_count(&status, type, &count);
  return count;
}

std::vector<int> dealt_ints(int block, int blocks) {
  std::vector<int> values = ints_up_to(block * blocks);
  const int rank = rank_in(), ranks = size_of();
  for (int& value : values) value = (value / block * ranks + rank) * block + value % block;
  return values;
}

std::vector<int> ints_up_to(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

long sum_over_ranks(long own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

unsigned long long file_counter(const std::string& event) {
  MPI_Comm_set_info(MPI_COMM_SELF, OwnedInfo(HintList{{"verbatim_counters", "true"}}));
  MPI_Info info = MPI_INFO_NULL;
  MPI_Comm_get_info(MPI_COMM_SELF, &info);
  std::array<char, 32> value{};
  int length = value.size(), found = 0;
  MPI_Info_get_string(info, ("verbatim_file_" + event).c_str(), &length, value.data(), &found);
  MPI_Info_free(&info);
  return std::strtoull(value.data(), nullptr, 10);
}

void require_error(int code, int error_class, std::initializer_list<std::string> parts) {
  const std::string text = string_of(code);
  CAPTURE(rank_in(), text);
  REQUIRE(class_of(code) == error_class);
  for (const std::string& part : parts) REQUIRE(text.find(part) != std::string::npos);
}

}  // namespace verbatim::tests
