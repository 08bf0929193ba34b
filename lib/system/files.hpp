#pragma once

#include <string>

namespace verbatim::system {

/// The contents of a file such as those of /proc and /sys. Empty if it cannot be read.
std::string read_file(const std::string& path);

}  // namespace verbatim::system
