// On several hosts, another launcher starts a copy of mpiexec for each rank: a task. Each task reports to the first
// mpiexec in lines on its standard error, which every launcher passes on.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace verbatim::tools {

/// A task's command line is this flag, the job's mark, and then each of the user's words behind one character, so that
/// the other launcher takes none for its own.
inline constexpr std::string_view task_flag = "--task-of";

struct Report {
  enum class Kind : char {
    joined = 'j',    ///< Its rank has called `MPI_Init`.
    left = 'l',      ///< Its rank has ended well without that. The verdict holds if another joins.
    finished = 'e',  ///< Its rank has ended with an error, but the others may finish.
    failed = 'f',
    // Those of `hydra_input.hpp`
    took_input = 'i',
    needs_no_input = 'n'
  };

  /// `mark` begins the line, and is in no rank's output.
  std::string line(std::string_view mark) const {
    return std::string(mark) + static_cast<char>(kind) + std::to_string(status) + ' ' + verdict + '\n';
  }

  Kind kind;
  int status = 0;
  std::string verdict{};
};

}  // namespace verbatim::tools
