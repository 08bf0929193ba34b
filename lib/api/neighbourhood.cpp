// The collectives among the neighbours in a topology.
#include "lib/api/collective_entry.hpp"

namespace verbatim::api {
namespace {

const objects::Topology& topology_of(const Collective& call) {
  if (!call.communicator.topology)
    fail(MPI_ERR_TOPOLOGY, "comm has no topology; make one with MPI_Cart_create, for example");
  return *call.communicator.topology;
}

int destinations(const Collective& call) { return static_cast<int>(topology_of(call).destinations.size()); }

void exchange(const Collective& call, const Blocks& outgoing, auto... receiving) {
  const objects::Topology& topology = topology_of(call);
  neighbour_exchange(call.schedule, call.communicator.locals(), topology, outgoing,
                     call.blocks(static_cast<int>(topology.sources.size()), receiving...));
}

/// Also the v form.
void allgather(const Collective& call, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
               auto... receiving) {
  exchange(call, Blocks(call.buffer(sendbuf, sendcount, sendtype), 0), receiving...);
}

void alltoall_regular(const Collective& call, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                      auto... receiving) {
  exchange(call, call.blocks(destinations(call), sendbuf, sendcount, sendtype), receiving...);
}

/// The v and w forms.
void alltoall_listed(const Collective& call, const void* sendbuf, const auto* sendcounts, const auto* sdispls,
                     auto sendtypes, auto... receiving) {
  exchange(call, call.blocks(destinations(call), sendbuf, sendcounts, sdispls, sendtypes), receiving...);
}

}  // namespace

VERBATIM_EXPORT_COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, 6, allgather)
VERBATIM_EXPORT_COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, 7, allgather)
VERBATIM_EXPORT_COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, 6, alltoall_regular)
VERBATIM_EXPORT_COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, 8, alltoall_listed)
VERBATIM_EXPORT_COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, 8, alltoall_listed)

}  // namespace verbatim::api
