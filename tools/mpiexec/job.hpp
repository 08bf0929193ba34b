#pragma once

#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

/// Starts the ranks, serves them until all have ended, and returns the launcher's exit status.
int run_job(Options options);

}  // namespace verbatim::tools
