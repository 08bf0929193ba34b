#include "lib/transport/shm/doorbell.hpp"

#include "lib/system/errors.hpp"

namespace verbatim::transport::shm {

Doorbell::Doorbell() : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
  // Given no name, the kernel picks an abstract one, which leaves no file behind.
  address_.name.sun_family = AF_UNIX;
  address_.length = sizeof address_.name;
  auto* name = reinterpret_cast<sockaddr*>(&address_.name);
  if (!socket_ || bind(socket_.get(), name, sizeof(sa_family_t)) != 0 ||
      getsockname(socket_.get(), name, &address_.length) != 0) {
    system::throw_errno("cannot make the socket that wakes this rank");
  }
}

void Doorbell::ring(const Address& other) const {
  // A failure only leaves the sleeper to its timeout.
  const char chime = 0;
  sendto(socket_.get(), &chime, 1, MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&other.name), other.length);
}

void Doorbell::silence() const {
  char chime = 0;
  recv(socket_.get(), &chime, 1, 0);
}

}  // namespace verbatim::transport::shm
