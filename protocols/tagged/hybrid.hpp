// The hybrid protocol: the sender copies the message into staging memory, offers the copy, and is done. The receiver
// treats the offer like any other, and its "done" frees the copy.
#pragma once

#include "protocols/tagged/peer.hpp"

namespace verbatim::protocols {

/// Returns false, having sent nothing, for want of credit or staging memory.
bool start_hybrid(Peer& peer, Send& send);

}  // namespace verbatim::protocols
