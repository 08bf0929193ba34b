// Wakes a sleeping rank. A datagram socket, unlike a futex, can be waited on together with a network's descriptor.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "lib/system/descriptor.hpp"

namespace verbatim::transport::shm {

class Doorbell {
 public:
  struct Address {
    sockaddr_un name;
    socklen_t length;
  };

  Doorbell();
  const Address& address() const { return address_; }
  int descriptor() const { return socket_.get(); }

  void ring(const Address& other) const;
  void silence() const;

 private:
  system::Descriptor socket_;
  Address address_{};
};

}  // namespace verbatim::transport::shm
