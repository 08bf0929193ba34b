// Large collectives on GPUs go by messages, which pass from device to device, and in large steps. But the ranks must
// all take the same algorithm, and only some may have device buffers. So in a job that has GPUs they first vote.
#pragma once

#include <functional>

#include "lib/collectives/schedule.hpp"

namespace verbatim::collectives {

/// `bytes` is the same on all ranks. Below this a GPU's latency outweighs the way through the host's memory.
inline bool needs_vote(const Team& team, std::size_t bytes) { return team.may_have_devices && bytes >= 256 << 10; }

/// `write` writes the collective for the team that it is given, now or once the vote is over.
void write_after_vote(Schedule& schedule, const Team& team, bool is_on_device,
                      const std::function<void(Schedule&, const Team&)>& write);

}  // namespace verbatim::collectives
