#pragma once

#include <string>

#include "lib/system/pmi_client.hpp"

namespace verbatim::system {

/// Calls a launcher that listens at "HOST:PORT", as Hydra does with -pmi-port, and learns the rank that goes with `id`.
PmiConnection call_pmi_port(const std::string& address, int id);

}  // namespace verbatim::system
