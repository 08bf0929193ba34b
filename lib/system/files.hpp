#pragma once

#include <string>
#include <string_view>

namespace verbatim::system {

/// The contents of a file such as those of /proc and /sys. Empty if it cannot be read.
std::string read_file(const std::string& path);

/// Writes the whole text, however many signals interrupt it. If it returns false, `errno` has the cause.
bool write_all(int descriptor, std::string_view text);

}  // namespace verbatim::system
