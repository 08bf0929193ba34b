#pragma once

#include <string>
#include <vector>

#include "lib/system/topology.hpp"
#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

/// Keeps this process, and so its ranks, to `--cpu-set`.
void confine(const Placement& placement);

/// The processors of each of a host's ranks, out of those that this process may use. Empty where ranks stay unbound.
std::vector<system::CpuSet> plan_bindings(const Placement& placement, int ranks);

/// How many ranks the flags ask for on a host like this one, if they do.
std::optional<int> ranks_for_each_host(const Placement& placement);
/// As many as have cores, and no more than the CPU quota pays for.
int ranks_that_fit(const Placement& placement);

}  // namespace verbatim::tools
