#pragma once

#include <string>
#include <vector>

#include "lib/system/topology.hpp"
#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

/// The processors of each rank, out of those that this process may use. Empty where ranks stay unbound.
std::vector<system::CpuSet> plan_bindings(const Options& options, int ranks);

/// No more than the CPU quota pays for.
int count_allowed_cores();

}  // namespace verbatim::tools
