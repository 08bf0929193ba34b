#pragma once

#include <memory>

#include "lib/system/host_memory.hpp"
#include "lib/system/settings.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport {

/// The transport to the ranks of this host. They call this together.
std::unique_ptr<protocols::Transport> open_shm(const system::Settings& settings, system::Launcher& launcher,
                                               system::HostMemory& host);

}  // namespace verbatim::transport
