// The collectives of an intercommunicator, where data crosses from each side to the other.
// A root is `MPI_ROOT` at the root, `MPI_PROC_NULL` beside it, and the root's rank on the other side.
#pragma once

#include "lib/collectives/algorithms.hpp"

namespace verbatim::collectives {

struct Sides {
  Team local;
  Team remote;
};

void barrier(Schedule& schedule, const Sides& sides);
void broadcast(Schedule& schedule, const Sides& sides, const Buffer& buffer, int root);
void gather(Schedule& schedule, const Sides& sides, const std::optional<Buffer>& own, const Blocks& all, int root);
void scatter(Schedule& schedule, const Sides& sides, const Blocks& all, const std::optional<Buffer>& own, int root);
void alltoall(Schedule& schedule, const Sides& sides, const Blocks& outgoing, const Blocks& incoming);
void reduce(Schedule& schedule, const Sides& sides, const void* input, void* output, std::size_t count, int root);
void allreduce(Schedule& schedule, const Sides& sides, const void* input, void* output, std::size_t count);
void reduce_scatter(Schedule& schedule, const Sides& sides, const void* input, void* output,
                    std::span<const std::size_t> counts);

/// Rank 0's `outgoing` on each side becomes every rank's `incoming` on the other.
void swap_and_broadcast(Schedule& schedule, const Sides& sides, const Buffer& outgoing, const Buffer& incoming);

}  // namespace verbatim::collectives
