#pragma once

#include <optional>
#include <string>

#include "lib/transport/tcp/address.hpp"

namespace verbatim::transport::tcp {

/// The address on which to listen: that of the named interface, or else loopback for a job on one host, or else that
/// of the interface by which this host is known. IPv4 comes before IPv6. Throws if there is none.
Address choose_address(const std::optional<std::string>& interface_name, bool spans_hosts);

}  // namespace verbatim::transport::tcp
