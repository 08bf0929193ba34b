// Wakes a sleeping rank. A datagram socket, unlike a futex, can be waited on together with a network's descriptor.
#pragma once

#include "lib/system/descriptor_offer.hpp"

namespace verbatim::transport::shm {

class Doorbell {
 public:
  using Address = system::SocketName;

  Doorbell() : socket_(system::open_local_socket(address_, SOCK_NONBLOCK)) {}
  const Address& address() const { return address_; }
  int descriptor() const { return socket_.get(); }

  void ring(const Address& other) const;
  /// Takes back one ring. Returns whether there was one.
  bool silence() const;

 private:
  Address address_{};
  system::Descriptor socket_;
};

}  // namespace verbatim::transport::shm
