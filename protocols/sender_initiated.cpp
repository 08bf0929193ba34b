// The sender-initiated protocol: the sender offers its buffer. When a receive matches, the receiver reads the buffer
// and answers "done", or where reading does not suit, invites the sender to move the data.
#include "protocols/engine.hpp"

namespace verbatim::protocols {

void Engine::start_sender_initiated(Peer& peer, Send& send) {
  Outbound& outbound = make_outbound(peer, send, Protocol::sender);
  share_claim(outbound);
  expose(outbound);
  send_offer(outbound, make_offer(outbound, Kind::offer));
}

void Engine::on_offer(Peer& peer, const OfferPacket& packet) {
  Receive* receive = match(peer, packet.envelope);
  Inbound& inbound = receive && receive->advert ? *receive->advert : make_inbound(peer);
  read_offer(inbound, packet);
  if (!receive) {
    Arrival& arrival = keep_unexpected(peer, packet.envelope, packet.size);
    arrival.offer = &inbound;
    arrival.checksum = peer.checksum_in;
    return;
  }
  // Where the sides share the work, an advert that crossed the offer has served as an early invitation.
  if (receive->advert && !inbound.claim.is_shared()) peer.back_off.on_unused();
  receive->message = {packet.envelope.source_rank, packet.envelope.tag, packet.size};
  receive->checksum = peer.checksum_in;
  accept_offer(inbound, *receive);
}

void Engine::accept_offer(Inbound& inbound, Receive& receive) {
  Peer& peer = *inbound.peer;
  const bool was_adverted = receive.advert != nullptr;
  bind(inbound, receive);
  if (inbound.is_hybrid) repay_credit(peer, 0);
  if (inbound.size == 0) {
    inbound.sender_awaits_done = true;
    return settle(inbound, 0);
  }

  const Shape& sender = inbound.remote.shape;
  const auto plan = [&] { return select_plan(sender, inbound.shape, Side::receiver, peer.costs(), preferences()); };
  if (inbound.claim.is_shared()) {
    if (!was_adverted) expose(inbound);
    inbound.plan = plan_packets(sender, inbound.shape);
    begin_pulling(inbound);
    return invite(inbound);
  }
  inbound.plan =
      inbound.is_hybrid ? plan_alone(sender, inbound.shape, Side::receiver, peer.costs(), preferences()) : plan();
  if (inbound.plan.path == Path::write && !was_adverted) {
    expose(inbound);
    inbound.plan = plan();
  }
  if (inbound.plan.path == Path::write_to_staging && !open_ring(inbound)) {
    inbound.plan = plan_packets(sender, inbound.shape);
  }
  if (inbound.plan.path != Path::read) return invite(inbound);
  inbound.limit = inbound.size;
  move_one_sidedly(inbound);
  begin_pulling(inbound);
}

void Engine::invite(Inbound& inbound) {
  // The buffer is described as reachable only if the sender may write to it.
  inbound.shape.reachable &= inbound.plan.path == Path::write || inbound.claim.is_shared();
  send_control(*inbound.peer, InvitePacket{.path = inbound.plan.path,
                                           .scheme = inbound.plan.scheme,
                                           .send = inbound.partner,
                                           .receive = inbound.id,
                                           .size = inbound.size,
                                           .window = describe(inbound)});
  if (inbound.ring) grant(inbound);
}

void Engine::on_invite(Peer& peer, const InvitePacket& packet) {
  // An advert may have invited the send already, and the send may even be over.
  Outbound* outbound = find_outbound(peer, packet.send);
  if (!outbound || outbound->is_invited) return;
  expect(outbound->protocol == Protocol::sender && packet.size > 0 && packet.size <= outbound->buffer.size() &&
             packet.scheme <= Scheme::none,
         "an invitation does not fit its offer");
  aim(*outbound, packet.receive, resolve(peer, packet.window, packet.size));
  outbound->plan = {.path = packet.path, .scheme = packet.scheme};

  switch (packet.path) {
    case Path::write_to_staging: return;
    case Path::read_from_staging:
      if (open_ring(*outbound)) return grant(*outbound);
      outbound->plan = plan_packets(outbound->shape, outbound->remote.shape);
      return begin_pushing(*outbound);
    case Path::write:
      expect(outbound->remote.shape.reachable, "an invitation to write names no buffer");
      outbound->limit = outbound->size;
      return begin_pushing(*outbound);
    case Path::packets: return begin_pushing(*outbound);
    case Path::read: break;
  }
  throw ProtocolError("an invitation names no known path");
}

}  // namespace verbatim::protocols
