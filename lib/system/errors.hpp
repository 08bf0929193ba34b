#pragma once

#include <string>
#include <string_view>

namespace verbatim::system {

/// Throws `std::system_error` for the current `errno`. Its text reads "what: cause".
[[noreturn]] void throw_errno(const std::string& what);

/// Writes "verbatim: message" to standard error as one line, which other ranks' lines cannot split.
void warn(std::string_view message);

/// Flushes standard output and error, and waits up to two seconds for their pipes to be read. A launcher that is told
/// to end the job drops what it has not read, which would often be the cause.
void deliver_output();

}  // namespace verbatim::system
