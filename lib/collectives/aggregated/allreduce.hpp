// Allreduce through an aggregator in the network, which is never needed: whatever goes wrong with it, the workers agree
// to use the ordinary algorithm.
#pragma once

#include "lib/collectives/schedule.hpp"

namespace verbatim::collectives::aggregated {

/// The team has an aggregator.
bool is_legal(const Schedule& schedule, const Team& team);
void allreduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count);

}  // namespace verbatim::collectives::aggregated
