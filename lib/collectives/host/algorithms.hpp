// The algorithms that go through a host's shared memory. Until the ranks have a board there, or if the budget allows
// none, each sends messages instead, with the same results to the last bit.
#pragma once

#include "lib/collectives/algorithms.hpp"
#include "lib/collectives/runs.hpp"

namespace verbatim::collectives::host {

/// A share holds two of these, so that a rank can write one while the others read the last.
inline constexpr std::size_t largest_post = 128 << 10;
/// The most that a rank adds to one sum before it passes it on.
inline constexpr std::size_t largest_piece = 32 << 10;

void barrier(Schedule& schedule, const Team& team);
void broadcast(Schedule& schedule, const Team& team, const Buffer& buffer, int root);
void allgather(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all);
/// The blocks are regular.
void alltoall(Schedule& schedule, const Team& team, const std::optional<Blocks>& outgoing, const Blocks& incoming);
/// A chain is only for a root, and a ring only for the owners.
void reduce(Schedule& schedule, const Team& team, Algorithm algorithm, Reducing call);

}  // namespace verbatim::collectives::host
