// Slurm or Hydra starts the tasks of a job on several hosts.
#pragma once

#include <optional>
#include <vector>

#include "tools/mpiexec/hosts.hpp"
#include "tools/mpiexec/job.hpp"
#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

bool is_remote(const std::vector<Host>& hosts);
/// Returns the job's exit status.
int run_remotely(const Options& options, std::vector<Host> hosts);

bool is_first_task_of_hydra();
/// In a task: which rank it is to start, from what the other launcher has told it.
Share share_of_task(std::string mark);

}  // namespace verbatim::tools
