#pragma once

#include <memory>

#include "lib/system/launcher.hpp"
#include "lib/system/settings.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport {

/// The transport for hosts without RDMA. All ranks of the job call this together.
std::unique_ptr<protocols::Transport> open_tcp(const system::Settings& settings, system::Launcher& launcher);

}  // namespace verbatim::transport
