// Files that users write for the launcher, as editors on any system save them.
#pragma once

#include <string>
#include <vector>

#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

struct Line {
  /// Such as `"hosts", line 3`.
  std::string place;
  Words words;
};

/// The lines that have words. A `#` begins a comment, and quotes keep a word together, as in a shell.
std::vector<Line> read_lines(const std::string& path);

}  // namespace verbatim::tools
