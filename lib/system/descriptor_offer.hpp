// Hands an open file to other processes of the host.
//
// Its path in /proc crosses network namespaces, and a socket crosses user and pid namespaces and reaches a process that
// is not dumpable. Containers have some of each, so a taker tries the first and then the second.
#pragma once

#include <sys/socket.h>
#include <sys/types.h>
#include <sys/un.h>

#include <array>
#include <cstdint>

#include "lib/system/descriptor.hpp"

namespace verbatim::system {

using Secret = std::array<std::uint64_t, 2>;
Secret random_secret();

struct SocketName {
  sockaddr_un name;
  socklen_t length;

  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&name); }
};

/// A datagram socket with an abstract name that the kernel picks, which leaves no file behind.
Descriptor open_local_socket(SocketName& name, int flags);

class DescriptorOffer {
 public:
  /// Whoever has this can take the file.
  struct Ticket {
    pid_t process;
    int number;
    dev_t device;
    ino_t inode;
    SocketName socket;
    Secret secret;
  };

  explicit DescriptorOffer(int file);
  const Ticket& ticket() const { return ticket_; }
  /// Answers a taker, if one is waiting. Returns whether one was.
  bool serve() const;

  /// May wait until the other process calls `serve`. Returns none, with `errno` set, if neither way leads there.
  static Descriptor take(const Ticket& ticket);

 private:
  Ticket ticket_{};
  Descriptor socket_;
};

}  // namespace verbatim::system
