// Memory that the ranks of one host share. It is a memfd, so it needs no room in /dev/shm and outlives no crash.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

#include "lib/system/launcher.hpp"
#include "lib/system/mapping.hpp"

namespace verbatim::system {

/// The ranks on this rank's host, in rising order.
std::vector<int> ranks_on_this_host(const Launcher& launcher);

/// All ranks of the job call this together, and those of each host get the same zeroed pages.
/// Each rank's `introduce` has run by the time that any call returns.
Mapping share_within_host(Launcher& launcher, std::string_view name, std::size_t size,
                          const std::function<void(const Mapping&)>& introduce);

/// Whether this host's ranks outnumber the processors that their masks and their CPU quota let them use.
/// All ranks call this together.
bool is_host_crowded(Launcher& launcher);

}  // namespace verbatim::system
