// Verbatim has no remote launcher of its own. A job that needs other hosts goes to Slurm's, or to Hydra.
#pragma once

#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

/// Replaces this process with the other launcher if the job needs one, and otherwise returns.
void hand_over_if_remote(const Options& options);

}  // namespace verbatim::tools
