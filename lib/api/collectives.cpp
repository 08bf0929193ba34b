// The collectives that only move data.
#include "lib/api/collective_entry.hpp"

namespace verbatim::api {
namespace {

void barrier(const Collective& call) {
  call.dispatch([&](const auto& ranks) { collectives::barrier(call.schedule, ranks); });
}

void bcast(const Collective& call, void* buffer, MPI_Count count, MPI_Datatype datatype, int root) {
  const auto [is_root, has_own_block] = call.role_for(root);
  const Buffer data = is_root || has_own_block ? call.buffer(buffer, count, datatype) : Buffer();
  call.dispatch([&](const auto& ranks) { collectives::broadcast(call.schedule, ranks, data, root); });
}

/// The two sides of a gather or a scatter. `at_root` are the arguments that describe the root's blocks.
struct Rooted {
  std::optional<Buffer> own;
  Blocks all;

  Rooted(const Collective& call, int root, const void* address, MPI_Count count, MPI_Datatype type, auto... at_root) {
    const auto [is_root, has_own_block] = call.role_for(root);
    if (has_own_block && !call.is_in_place(address, is_root)) own = call.buffer(address, count, type);
    constexpr bool is_regular = sizeof...(at_root) == 3;
    if (is_root) {
      all = call.blocks(call.targets(), at_root...);
      if (own) check_apart(*own, all[root]);
    } else if (is_regular) {
      all = Blocks(Buffer(), 0);
    }
  }
};

void gather_rooted(const Collective& call, int root, const Rooted& data) {
  call.dispatch([&](const auto& ranks) { collectives::gather(call.schedule, ranks, data.own, data.all, root); });
}

void scatter_rooted(const Collective& call, int root, const Rooted& data) {
  call.dispatch([&](const auto& ranks) { collectives::scatter(call.schedule, ranks, data.all, data.own, root); });
}

void gather(const Collective& call, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf,
            MPI_Count recvcount, MPI_Datatype recvtype, int root) {
  gather_rooted(call, root, {call, root, sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype});
}

void gatherv(const Collective& call, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf,
             const auto* recvcounts, const auto* displs, MPI_Datatype recvtype, int root) {
  gather_rooted(call, root, {call, root, sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype});
}

void scatter(const Collective& call, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void* recvbuf,
             MPI_Count recvcount, MPI_Datatype recvtype, int root) {
  scatter_rooted(call, root, {call, root, recvbuf, recvcount, recvtype, sendbuf, sendcount, sendtype});
}

void scatterv(const Collective& call, const void* sendbuf, const auto* sendcounts, const auto* displs,
              MPI_Datatype sendtype, void* recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root) {
  scatter_rooted(call, root, {call, root, recvbuf, recvcount, recvtype, sendbuf, sendcounts, displs, sendtype});
}

/// Also the v form.
void allgather(const Collective& call, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
               auto... receiving) {
  Communicator& communicator = call.communicator;
  std::optional<Buffer> own;
  if (!call.is_in_place(sendbuf)) own = call.buffer(sendbuf, sendcount, sendtype);
  const Blocks all = call.blocks(call.targets(), receiving...);
  if (communicator.is_inter()) return alltoall(call.schedule, runtime::sides_of(communicator), Blocks(*own, 0), all);
  if (own) check_apart(*own, all[communicator.rank()]);
  collectives::allgather(call.schedule, call.team(), own, all);
}

void exchange(const Collective& call, const void* sendbuf, auto make_outgoing, const Blocks& incoming) {
  Communicator& communicator = call.communicator;
  if (call.is_in_place(sendbuf)) return alltoall(call.schedule, call.team(), std::nullopt, incoming);
  const std::optional<Blocks> outgoing = make_outgoing();
  if (communicator.is_inter()) return alltoall(call.schedule, runtime::sides_of(communicator), *outgoing, incoming);
  check_apart((*outgoing)[communicator.rank()], incoming[communicator.rank()]);
  alltoall(call.schedule, call.team(), outgoing, incoming);
}

void alltoall_regular(const Collective& call, const void* sendbuf, MPI_Count sendcount, MPI_Datatype sendtype,
                      auto... receiving) {
  exchange(
      call, sendbuf, [&] { return call.blocks(call.targets(), sendbuf, sendcount, sendtype); },
      call.blocks(call.targets(), receiving...));
}

/// The v and w forms.
void alltoall_listed(const Collective& call, const void* sendbuf, const auto* sendcounts, const auto* sdispls,
                     auto sendtypes, auto... receiving) {
  exchange(
      call, sendbuf, [&] { return call.blocks(call.targets(), sendbuf, sendcounts, sdispls, sendtypes); },
      call.blocks(call.targets(), receiving...));
}

}  // namespace

VERBATIM_COLLECTIVE_FORMS(Barrier, Ibarrier, Barrier_init, 0, barrier)
VERBATIM_EXPORT_COLLECTIVE(Bcast, Ibcast, 4, bcast)
VERBATIM_EXPORT_COLLECTIVE(Gather, Igather, 7, gather)
VERBATIM_EXPORT_COLLECTIVE(Gatherv, Igatherv, 8, gatherv)
VERBATIM_EXPORT_COLLECTIVE(Scatter, Iscatter, 7, scatter)
VERBATIM_EXPORT_COLLECTIVE(Scatterv, Iscatterv, 8, scatterv)
VERBATIM_EXPORT_COLLECTIVE(Allgather, Iallgather, 6, allgather)
VERBATIM_EXPORT_COLLECTIVE(Allgatherv, Iallgatherv, 7, allgather)
VERBATIM_EXPORT_COLLECTIVE(Alltoall, Ialltoall, 6, alltoall_regular)
VERBATIM_EXPORT_COLLECTIVE(Alltoallv, Ialltoallv, 8, alltoall_listed)
VERBATIM_EXPORT_COLLECTIVE(Alltoallw, Ialltoallw, 8, alltoall_listed)

}  // namespace verbatim::api
