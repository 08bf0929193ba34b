// What /proc tells of other processes.
#pragma once

#include <sys/types.h>

#include <set>
#include <string_view>

namespace verbatim::system {

/// The nearest ancestor that was started without this "NAME=value". That finds the launcher which set the variable,
/// even if scripts lie between. 0 if there is none in sight.
pid_t nearest_ancestor_without(std::string_view entry);

/// 0 if it is out of sight.
pid_t parent_of(pid_t process);

/// The process groups in which a command of one of these names is running.
std::set<pid_t> groups_that_run(const std::set<std::string_view>& commands);

enum class Fate { running, exiting, killed };

/// What has become of a process's main thread. This changes before the process loses its memory and its sockets, and
/// so well before its parent is told.
Fate fate_of(pid_t process);

}  // namespace verbatim::system
