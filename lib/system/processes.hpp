// What /proc tells of other processes.
#pragma once

#include <sys/types.h>

#include <string_view>

namespace verbatim::system {

/// The nearest ancestor that was started without this "NAME=value". That finds the launcher which set the variable,
/// even if scripts lie between. 0 if there is none in sight.
pid_t nearest_ancestor_without(std::string_view entry);

enum class Fate { running, exiting, killed };

/// What has become of a process's main thread. This changes before the process loses its memory and its sockets, and
/// so well before its parent is told.
Fate fate_of(pid_t process);

}  // namespace verbatim::system
