// Error classes and codes: the standard's, the program's own, and those that carry the text of a recent error.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "include/mpi.h"

namespace verbatim::objects {

class ErrorCodes {
 public:
  /// A code of this class whose string is `message`, until many more errors have happened. Any code but a standard
  /// class came from the program, and is returned as it is.
  int describe(int code, const std::string& message);

  std::optional<int> class_of(int code) const;
  std::optional<std::string> string_of(int code) const;

  int add_class();
  int add_code(int error_class);
  void set_string(int code, std::string text);
  void remove_class(int error_class);
  void remove_code(int code);
  void remove_string(int code);
  /// The value of the attribute `MPI_LASTUSEDCODE`.
  int* last_used() { return &last_used_; }

 private:
  struct Added {
    int error_class;
    std::optional<std::string> text;
  };
  struct Recent {
    int code = MPI_SUCCESS;
    std::string message;
  };
  /// A described code is its class plus a multiple of this, and stays below the tool interface's and the program's.
  static constexpr int class_count = 64;
  static constexpr int first_multiple = 17;

  Added& added(int code);
  int next_code() const;
  void update_last_used();

  std::array<Recent, MPI_ERR_LASTCODE / class_count - first_multiple> recent_;
  std::size_t next_recent_ = 0;
  std::map<int, Added> added_;
  int last_used_ = MPI_ERR_LASTCODE;
};

}  // namespace verbatim::objects
