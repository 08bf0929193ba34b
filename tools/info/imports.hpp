#pragma once

#include <string>

#include "tools/info/table.hpp"

namespace verbatim::tools {

/// The functions that Verbatim lacks, and that the program or a library which it loads imports. A name without a
/// slash is looked for in the current folder, then on the `PATH`. Throws if the answer could not be complete.
Table unsupported_import_table(const std::string& program);

}  // namespace verbatim::tools
