#pragma once

#include <optional>
#include <string>

#include "lib/system/descriptor.hpp"
#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

/// The ranks of a job that this process starts: all of them, or as a task of another launcher's, one.
struct Share {
  int size = 0;
  int first_rank = 0;
  int ranks = size;
  /// Among the ranks of this host.
  int first_local_rank = 0;
  int local_size = size;
  /// A task's socket for PMI, and the mark of its reports.
  system::Descriptor launcher{};
  std::string mark{};
};

/// The sum of the `-n` flags. Of several programs, each has one rank unless it says otherwise.
std::optional<long> ranks_asked_for(const Options& options);

/// Returns the exit status.
int run_job(const Options& options, Share share);

}  // namespace verbatim::tools
