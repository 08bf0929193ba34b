#pragma once

#include <memory>

#include "lib/system/launcher.hpp"
#include "lib/system/settings.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport {

/// All ranks call this together, once. If any has no usable adapter, or no ports reach each other, all throw
/// `std::runtime_error` saying why. The launcher must outlive the transport, which fetches each peer's address on first
/// use.
std::unique_ptr<protocols::Transport> open_verbs(const system::Settings& settings, system::Launcher& launcher);

}  // namespace verbatim::transport
