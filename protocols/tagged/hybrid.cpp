#include "protocols/tagged/hybrid.hpp"

#include <utility>

namespace verbatim::protocols {

bool start_hybrid(Peer& peer, Send& send) {
  Connection& connection = peer.connection;
  // The receiver keeps the envelope although the send is complete, so the envelope counts against its budget.
  if (!connection.credit.covers(charge_for(0))) return false;
  Lease copy = peer.core.worker.regions().acquire_staging(connection, send.buffer.size());
  if (!copy) return false;
  connection.credit.spend(charge_for(0));
  peer.core.observers.pack(send, 0, {copy.data(), send.buffer.size()}, Via::memory);

  Outbound& outbound = peer.core.outbounds.make(peer, send, Protocol::hybrid);
  if (!send.buffer.is_contiguous()) outbound.plan.scheme = Scheme::scatter;
  outbound.replace_send_by(std::move(copy));
  connection.complete_after_backlog(send);
  return true;
}

}  // namespace verbatim::protocols
