#pragma once

#include "protocols/worker/packet.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::protocols {

/// A protocol that runs on the worker. It keeps its own state for each peer.
class Client {
 public:
  /// Takes a packet of a kind that it asked for. The bytes are lent, and it must not poll.
  virtual void on_packet(PeerId from, Kind kind, PacketBytes bytes) = 0;
  /// Whether it loses nothing if that peer's large packets stay with the transport for a few polls.
  virtual bool can_wait_for(PeerId /*from*/) { return true; }

 protected:
  ~Client() = default;
};

}  // namespace verbatim::protocols
