// What the tests of files share.
#pragma once

#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {

/// A temporary folder that all ranks make and remove together.
struct Folder {
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();
  std::vector<std::string> names() const;

  std::string path;
};

using HintList = std::vector<std::pair<std::string, std::string>>;

struct OwnedInfo {
  explicit OwnedInfo(const HintList& hints);
  OwnedInfo(const OwnedInfo&) = delete;
  OwnedInfo& operator=(const OwnedInfo&) = delete;
  ~OwnedInfo() { MPI_Info_free(&info); }
  operator MPI_Info() const { return info; }

  MPI_Info info = MPI_INFO_NULL;
};

/// A file in a folder of its own, open on all ranks. An error ends the job.
struct TestFile {
  explicit TestFile(const HintList& hints = {}, const std::string& contents = "", int mode = MPI_MODE_RDWR);
  ~TestFile();
  operator MPI_File() const { return handle; }

  /// As the system has it, once all ranks have come here. None goes on before all have read it.
  std::string contents() const;
  std::vector<int> ints() const;
  /// Or "absent".
  std::string hint(const char* key) const;
  void return_errors() const { MPI_File_set_errhandler(handle, MPI_ERRORS_RETURN); }
  /// Deals out blocks of so many ints to the ranks in turn.
  void deal(int block) const;

  Folder folder;
  std::string name = folder.path + "/data";
  MPI_File handle = MPI_FILE_NULL;
};

std::string read_whole(const std::string& name);
int count_in(const MPI_Status& status, MPI_Datatype type = MPI_INT);
/// What this rank writes after `deal`, so that each int of the file holds its index.
std::vector<int> dealt_ints(int block, int blocks);
std::vector<int> ints_up_to(int count);
long sum_over_ranks(long own);
/// How many operations of that kind this rank has counted.
unsigned long long file_counter(const std::string& event);
/// Requires an error of this class, whose string has all these parts.
void require_error(int code, int error_class, std::initializer_list<std::string> parts = {});

}  // namespace verbatim::tests
