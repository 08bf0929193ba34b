// The receiver-initiated protocol: the receiver has adverted its buffer, so the sender moves the data into it at once.
// The message's envelope is a "delivery", which follows the writes if they could all be posted, and leads otherwise.
#pragma once

#include "protocols/tagged/peer.hpp"

namespace verbatim::protocols {

void on_advert(Peer& peer, const AdvertPacket& packet);
void on_revoke(Peer& peer, Id receive);
/// Returns false, having sent nothing, if the buffers suit a plan in which the receiver leads, or the advert is void.
bool start_receiver_initiated(Peer& peer, Send& send, const Advert& advert);
void on_delivery(Peer& peer, const OfferPacket& packet);

}  // namespace verbatim::protocols
