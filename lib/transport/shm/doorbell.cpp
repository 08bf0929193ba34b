#include "lib/transport/shm/doorbell.hpp"

namespace verbatim::transport::shm {

void Doorbell::ring(const Address& other) const {
  // A failure only leaves the sleeper to its timeout.
  const char chime = 0;
  sendto(socket_.get(), &chime, 1, MSG_NOSIGNAL, other.get(), other.length);
}

bool Doorbell::silence() const {
  char chime = 0;
  return recv(socket_.get(), &chime, 1, 0) >= 0;
}

}  // namespace verbatim::transport::shm
