// The algorithms among which Alltoall chooses.
#pragma once

#include <span>

#include "lib/collectives/algorithms.hpp"

namespace verbatim::collectives {

/// Each block goes straight to its place, with a bounded number in flight. Empty blocks send nothing.
void alltoall_directly(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming);

// These take regular blocks, and read all of `outgoing` before they write to `incoming`.

/// Bruck's algorithm: log2(size) messages a rank, each with half of the blocks.
void alltoall_logarithmically(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming);
/// One rank of each host gathers its host's blocks, so that each pair of hosts exchanges one message.
void alltoall_by_host(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming,
                      std::span<const int> hosts);

}  // namespace verbatim::collectives
