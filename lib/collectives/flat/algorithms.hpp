// The algorithms that only send messages, and take no notice of where the ranks are.
#pragma once

#include "lib/collectives/algorithms.hpp"
#include "lib/collectives/runs.hpp"

namespace verbatim::collectives::flat {

void barrier(Schedule& schedule, const Team& team);

void broadcast_down_tree(Schedule& schedule, const Team& team, const Buffer& buffer, int root);
/// Down a tree in which each rank has so many children. All its levels work at once.
void broadcast_in_segments(Schedule& schedule, const Team& team, const Buffer& buffer, int root, int children);

// These leave out the root's own block. The trees take regular blocks, and pack them together.
void gather_directly(Schedule& schedule, const Team& team, const Buffer& own, const Blocks& all, int root);
void gather_up_tree(Schedule& schedule, const Team& team, const Buffer& own, const Blocks& all, int root);
void scatter_directly(Schedule& schedule, const Team& team, const Blocks& all, const Buffer& own, int root);
void scatter_down_tree(Schedule& schedule, const Team& team, const Blocks& all, const Buffer& own, int root);

/// Bruck's algorithm: each round doubles the run of blocks, counted from its own, that a rank holds packed.
void allgather_by_doubling(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all);
void allgather_round_ring(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all);

/// Each block goes straight to its place, with a bounded number in flight. Empty blocks send nothing.
void alltoall_directly(Schedule& schedule, const Team& team, const std::optional<Blocks>& outgoing,
                       const Blocks& incoming);
/// Bruck's algorithm: log2(size) messages a rank, each with half of the regular blocks. `outgoing` may be `incoming`.
void alltoall_logarithmically(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming);

void reduce_up_tree(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count, int root);
/// Each rank adds its operand to the sum of those after it, counting from the root.
void reduce_along_chain(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count,
                        int root);
/// Each rank sends every other its run, and folds what it gets into its own.
void reduce_scatter_directly(Schedule& schedule, const Team& team, const Reducing& call);
/// Each run's sum starts at the rank after its owner, and goes once round the ring.
void reduce_scatter_round_ring(Schedule& schedule, const Team& team, const Reducing& call);

// These give the same bits, since all pair the operands as `Hypercube` does.
void allreduce_by_doubling(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count);
/// Rabenseifner's algorithm sends twice the messages, but each byte only twice instead of once a round.
void allreduce_by_halving(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count);
/// The same, with the result thrown away but at the root. Unlike a tree, it shares the sums evenly.
void reduce_by_halving(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count,
                       int root);
/// To a root, or to the owners.
void reduce_up_hypercube(Schedule& schedule, const Team& team, const Reducing& call);

/// The runs of an array of the schedule's reduction.
Blocks blocks_of(const Schedule& schedule, const void* address, const Runs& runs, int ranks);

}  // namespace verbatim::collectives::flat
