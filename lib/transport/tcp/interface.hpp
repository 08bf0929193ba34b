#pragma once

#include <netinet/in.h>

#include <optional>
#include <string>

namespace verbatim::transport::tcp {

/// The IPv4 address on which to listen: that of the named interface, or else loopback for a job on one host, or else
/// that of the interface by which this host is known. Throws if there is none.
in_addr choose_address(const std::optional<std::string>& interface_name, bool spans_hosts);

}  // namespace verbatim::transport::tcp
