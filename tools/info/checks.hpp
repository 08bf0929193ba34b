#pragma once

#include "lib/system/settings.hpp"
#include "tools/info/table.hpp"

namespace verbatim::tools {

/// Tries the usual causes of trouble, and gives the remedy for each that it finds.
Table check_table(const system::Settings& settings);

}  // namespace verbatim::tools
