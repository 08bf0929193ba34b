// What ends a job from outside.
#pragma once

#include <initializer_list>
#include <string>

#include "lib/system/descriptor.hpp"

namespace verbatim::tools {

inline constexpr int timeout_status = 124;
inline constexpr const char* timeout_verdict = "the job was ended because its timeout expired";

/// Blocks these and SIGCHLD, and returns the descriptor from which to read them.
system::Descriptor catch_signals(std::initializer_list<int> signals);
std::string describe_signal(int signal);

}  // namespace verbatim::tools
