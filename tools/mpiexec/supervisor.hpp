#pragma once

#include <string>

#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

/// Runs another launcher's command, whose tasks report with `mark`. Ends it when a rank fails, and returns the status
/// that the job would have had on one host.
int supervise(const Options& options, const Words& command, const std::string& mark, bool is_hydra);

}  // namespace verbatim::tools
