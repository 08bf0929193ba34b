#pragma once

#include <string>

#include "tools/info/table.hpp"

namespace verbatim::tools {

struct ProgramReport {
  std::vector<Table> tables;
  bool is_clear;
};

/// A program's ABI, and what it and its libraries import that Verbatim lacks. A name without a slash is looked for in
/// the current folder, then on the `PATH`. Throws if the answer could not be complete.
ProgramReport report_on_program(const std::string& name);

}  // namespace verbatim::tools
