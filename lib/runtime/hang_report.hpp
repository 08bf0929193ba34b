// Says on standard error what a rank waits for, and what it holds that nobody has asked for.
#pragma once

#include <string_view>

namespace verbatim::runtime {

class Process;

/// Prints the current call, the pending operations, the unexpected messages, and the near misses among them.
void report_hang(const Process& process, std::string_view occasion);

/// Prints the unexpected messages, if there are any.
void report_unreceived(const Process& process);

}  // namespace verbatim::runtime
