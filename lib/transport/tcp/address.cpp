#include "lib/transport/tcp/address.hpp"

#include <arpa/inet.h>

namespace verbatim::transport::tcp {

std::string text_of(const Address& address) {
  char text[INET6_ADDRSTRLEN];
  if (address.any.sa_family == AF_INET6) return inet_ntop(AF_INET6, &address.v6.sin6_addr, text, sizeof text);
  return inet_ntop(AF_INET, &address.v4.sin_addr, text, sizeof text);
}

system::Descriptor socket_for(const Address& address) {
  const system::StandardStreamGuard guard;
  return system::Descriptor(socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

}  // namespace verbatim::transport::tcp
