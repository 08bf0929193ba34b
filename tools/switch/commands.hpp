#pragma once

#include "tools/switch/options.hpp"

namespace verbatim::tools {

/// Until the process is ended. It keeps nothing that would need saving.
[[noreturn]] void serve(const SwitchOptions& options);
std::string ask_for_status(const SwitchOptions& options);

}  // namespace verbatim::tools
