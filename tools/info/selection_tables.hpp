// Which protocol and scheme each kind of message takes, found by asking the engine's own selection functions.
#pragma once

#include <vector>

#include "lib/system/settings.hpp"
#include "tools/info/host.hpp"
#include "tools/info/table.hpp"

namespace verbatim::tools {

Table protocol_table(const std::vector<Trial>& trials, const system::Settings& settings);
Table algorithm_table(const system::Settings& settings);
Table scheme_table(const std::vector<Trial>& trials, const system::Settings& settings);

}  // namespace verbatim::tools
