// The hybrid protocol: the sender copies the message into staging memory, offers the copy, and is done. The receiver
// treats the offer like any other, and its "done" frees the copy.
#include <utility>

#include "protocols/engine.hpp"

namespace verbatim::protocols {

bool Engine::start_hybrid(Peer& peer, Send& send) {
  const std::size_t size = send.buffer.size();
  // The receiver keeps the envelope although the send is complete, so the envelope counts against its budget.
  if (peer.credit < charge_for(0)) return false;
  StagingLease copy(*peer.transport, peer.transport->acquire_staging(peer.id, size));
  if (!copy) return false;
  peer.credit -= charge_for(0);
  pack(send, 0, {copy->data, size}, Via::memory);

  Outbound& outbound = make_outbound(peer, send, Protocol::hybrid);
  if (!send.buffer.is_contiguous()) outbound.plan.scheme = Scheme::scatter;
  outbound.buffer = Buffer(copy->data, size);
  outbound.shape = {.mean_block = size, .contiguous = true, .reachable = true};
  outbound.key = copy->key;
  outbound.copy = std::move(copy);
  send_offer(outbound, make_offer(outbound, Kind::hybrid_offer));

  if (is_observed_) tell_sent(peer, send, Protocol::hybrid, outbound.scheme());
  outbound.send = nullptr;
  complete_after_backlog(peer, send);
  return true;
}

}  // namespace verbatim::protocols
