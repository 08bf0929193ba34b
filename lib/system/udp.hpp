#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>
#include <string_view>

#include "lib/system/descriptor.hpp"

namespace verbatim::system {

/// As typed: "10.0.0.1:7400", "switch:7400" or "[fd00::1]:7400".
struct HostAndPort {
  std::string host;
  int port = 0;

  static std::optional<HostAndPort> parse(std::string_view text);
  std::string text() const;
};

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  bool is_loopback() const;
};

/// A socket that never blocks, with buffers as large as an ordinary user may have. `attach` is `bind` or `connect`. A
/// name with both kinds of address stands for its IPv4 one. Throws `std::runtime_error` with only the cause.
Descriptor open_udp(const HostAndPort& place, int (*attach)(int, const sockaddr*, socklen_t));

}  // namespace verbatim::system
