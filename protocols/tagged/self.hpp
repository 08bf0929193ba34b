// Messages to oneself, which are copied from layout to layout.
#pragma once

#include "protocols/tagged/peer.hpp"

namespace verbatim::protocols {

void send_to_self(Peer& self, Send& send);
void receive_from_self(Peer& self, Receive& receive, Send& send, Protocol protocol);
void cancel_send_to_self(Peer& self, Send& send);

}  // namespace verbatim::protocols
