#pragma once

#include <string>
#include <vector>

#include "tools/mpiexec/job.hpp"
#include "tools/mpiexec/process.hpp"

namespace verbatim::tools {

/// The program, the variables and the processors of each rank of the share. `socket` is the name of the PMI listener.
std::vector<RankPlan> plan_ranks(const Options& options, const Share& share, const Environment& inherited,
                                 const std::string& socket);

}  // namespace verbatim::tools
