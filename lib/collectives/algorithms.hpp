// The collectives within one team. Each looks up its algorithm with values that all ranks share. Data is cut by
// bytes, since ranks may describe it with different types. An absent buffer stands for `MPI_IN_PLACE`.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "lib/collectives/blocks.hpp"
#include "lib/collectives/schedule.hpp"
#include "lib/objects/topology.hpp"

namespace verbatim::collectives {

void barrier(Schedule& schedule, const Team& team);
void broadcast(Schedule& schedule, const Team& team, const Buffer& buffer, int root);

/// Away from the root, `all` only says whether the blocks are regular.
void gather(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all, int root);
void scatter(Schedule& schedule, const Team& team, const Blocks& all, const std::optional<Buffer>& own, int root);
void allgather(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all);

void alltoall(Schedule& schedule, const Team& team, const std::optional<Blocks>& outgoing, const Blocks& incoming);

/// Block i goes to destination i and comes from source i. Either may be `MPI_PROC_NULL`.
void neighbour_exchange(Schedule& schedule, const Team& team, const objects::Topology& topology, const Blocks& outgoing,
                        const Blocks& incoming);

// These use the schedule's reduction, and keep the operands in the order of the ranks unless it is commutative.
// `input` may be `output`.
void reduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count, int root);
void allreduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count);
void reduce_scatter(Schedule& schedule, const Team& team, const void* input, void* output,
                    std::span<const std::size_t> counts);
void scan(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count);
void exclusive_scan(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count);

}  // namespace verbatim::collectives
