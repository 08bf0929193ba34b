#pragma once

#include <string>
#include <string_view>

namespace verbatim::system {

/// Throws `std::system_error` for the current `errno`. Its text reads "what: cause".
[[noreturn]] void throw_errno(const std::string& what);

/// Writes "verbatim: message" to standard error as one line, which other ranks' lines cannot split.
void warn(std::string_view message);

}  // namespace verbatim::system
