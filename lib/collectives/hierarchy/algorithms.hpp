// The algorithms for several hosts of several ranks. They run other collectives, within each host and between hosts.
// Large data goes in segments, and while one is between hosts, the next is within them.
#pragma once

#include <algorithm>

#include "lib/collectives/algorithms.hpp"
#include "lib/collectives/hierarchy/hosts.hpp"
#include "lib/collectives/runs.hpp"

namespace verbatim::collectives::by_host {

void barrier(Schedule& schedule, const Team& team);
void broadcast(Schedule& schedule, const Team& team, const Buffer& buffer, int root);
/// The leaders gather all blocks, packed, and broadcast them.
void allgather(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all);
/// The blocks go round a ring of the leaders, a host's at a time, and need no other memory.
void allgather_in_rounds(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all);

// These take regular blocks, and `outgoing` may be `incoming`.
/// Each pair of hosts exchanges one message, and the ranks of a host share out its pairs.
void alltoall(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming);
/// A rank talks to one rank of each host, which passes its blocks on. That takes few connections.
void alltoall_in_rounds(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming);

// The operator commutes, or the hosts keep the order of the ranks.
void reduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count, int root);
/// `among_leaders` is an Allreduce too, and likes segments of at least so many bytes.
void allreduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count,
               const std::function<void(Schedule&, const Team&, const void*, void*, std::size_t)>& among_leaders =
                   collectives::allreduce,
               std::size_t least_segment = 0);
void reduce_scatter(Schedule& schedule, const Team& team, const Reducing& call);

/// Either level may cut it into a piece for each of its ranks, and such a piece should not be small.
inline std::size_t segment_for(const Hosts& hosts) {
  return std::max<std::size_t>(512 << 10, std::max(hosts.count(), hosts.fullest()) * std::size_t{32 << 10});
}

/// Adds the leaders' part of a segment. It is a branch unless there is no other segment for it to overlap.
void between_hosts(Schedule& schedule, const Levels& levels, bool is_only_segment, const auto& write) {
  if (!levels.is_leader) return;
  if (!is_only_segment) return schedule.branch(write);
  write(schedule);
  schedule.wait();
}

}  // namespace verbatim::collectives::by_host
