#pragma once

#include <netinet/in.h>

#include <memory>
#include <string>

#include "protocols/aggregation/data_plane.hpp"

namespace verbatim::tools {

/// Runs the data plane in the kernel, on the contributions that come to the address through the interface. It stops
/// when the process ends, however that happens.
std::unique_ptr<aggregation::DataPlane> attach_xdp(const std::string& interface, const sockaddr_in& address,
                                                   std::size_t slots);

}  // namespace verbatim::tools
