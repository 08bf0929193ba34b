#pragma once

#include <string>

namespace verbatim::system {

/// Makes a crash print who has crashed and a backtrace, and then end the process as it would have. It leaves alone any
/// signal that the program handles or ignores.
void trace_crashes(const std::string& who);

}  // namespace verbatim::system
