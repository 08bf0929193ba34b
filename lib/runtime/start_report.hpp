#pragma once

#include "lib/runtime/fabric.hpp"
#include "lib/system/launcher.hpp"

namespace verbatim::runtime {

/// Writes one line to standard error, with this rank's library, launcher, transports and binding.
void report_start(const system::Launcher& launcher, const Fabric& fabric);

}  // namespace verbatim::runtime
