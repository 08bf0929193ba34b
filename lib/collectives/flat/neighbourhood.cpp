#include "lib/collectives/algorithms.hpp"

namespace verbatim::collectives {

void neighbour_exchange(Schedule& schedule, const Team& team, const objects::Topology& topology, const Blocks& outgoing,
                        const Blocks& incoming) {
  // In a periodic dimension of one or two ranks, both neighbours are the same rank. What it sends downwards first must
  // arrive from above, so each dimension's two receives go up in the opposite order.
  const int swap = std::holds_alternative<objects::Cartesian>(topology.shape) ? 1 : 0;
  for (int at = 0; at < std::ssize(topology.sources); ++at) {
    const int source = topology.sources[at ^ swap];
    if (source != MPI_PROC_NULL) schedule.receive(team, source, incoming[at ^ swap]);
  }
  for (int at = 0; at < std::ssize(topology.destinations); ++at) {
    if (topology.destinations[at] != MPI_PROC_NULL) schedule.send(team, topology.destinations[at], outgoing[at]);
  }
}

}  // namespace verbatim::collectives
