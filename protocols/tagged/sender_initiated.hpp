// The sender-initiated protocol: the sender offers its buffer. When a receive matches, the receiver reads the buffer
// and answers "done", or where reading does not suit, invites the sender to move the data.
#pragma once

#include "protocols/tagged/peer.hpp"

namespace verbatim::protocols {

void start_sender_initiated(Peer& peer, Send& send);
void on_offer(Peer& peer, const OfferPacket& packet);
/// The receive has matched the offer, now or while it was unexpected.
void accept_offer(Inbound& inbound, Receive& receive);
void on_invite(Peer& peer, const InvitePacket& packet);
/// The sender has cancelled an offer, or a synchronous eager message.
void on_recall(Peer& peer, const RecallPacket& packet);

}  // namespace verbatim::protocols
