// Carries output after the launcher has gone.
#pragma once

#include <csignal>
#include <vector>

#include "tools/mpiexec/output.hpp"

namespace verbatim::tools {

/// A rank's child that still holds one of the streams would die of SIGPIPE if nothing read it. So if any stream has
/// not ended, this leaves a process behind that passes them on until they do. Returns false, with `errno` set, if it
/// cannot.
bool start_relay(std::vector<OutputStream> streams, const sigset_t& signal_mask);

}  // namespace verbatim::tools
