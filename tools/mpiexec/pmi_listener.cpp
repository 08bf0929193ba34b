#include "tools/mpiexec/pmi_listener.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstddef>

#include "lib/system/errors.hpp"

namespace verbatim::tools {

PmiListener::PmiListener() : socket_(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  // Given no name, the kernel picks one.
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  socklen_t length = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket_.get(), generic, sizeof address.sun_family) != 0 || ::listen(socket_.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket_.get(), generic, &length) != 0) {
    system::throw_errno("cannot make a socket (see ulimit -n)");
  }
  name_.assign(address.sun_path + 1, length - offsetof(sockaddr_un, sun_path) - 1);
}

std::optional<PmiListener::Caller> PmiListener::accept() const {
  Caller caller{0, system::Descriptor(::accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK))};
  ucred peer{};
  socklen_t length = sizeof peer;
  if (::getsockopt(caller.socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0 || peer.uid != ::geteuid())
    return std::nullopt;
  // A caller sends its rank at once.
  pollfd watched{caller.socket.get(), POLLIN, 0};
  ::poll(&watched, 1, 5000);
  if (::read(caller.socket.get(), &caller.rank, sizeof caller.rank) != sizeof caller.rank) return std::nullopt;
  return caller;
}

}  // namespace verbatim::tools
