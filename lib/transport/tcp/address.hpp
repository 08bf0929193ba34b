#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <string>

#include "lib/system/descriptor.hpp"

namespace verbatim::transport::tcp {

/// An IPv4 or IPv6 address and a port. Linux takes its whole size as the length of either kind.
union Address {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

/// Without the port.
std::string text_of(const Address& address);

/// A TCP socket of that address's family, which does not block. If it holds none, `errno` has the cause.
system::Descriptor socket_for(const Address& address);

}  // namespace verbatim::transport::tcp
