#include "protocols/tagged/sender_initiated.hpp"

namespace verbatim::protocols {

namespace {

void invite(Inbound& inbound) {
  Peer& peer = inbound.peer;
  // The buffer is described as reachable only if the sender may write to it.
  inbound.local.shape.reachable &= inbound.plan.path == Path::write || inbound.claim.is_shared();
  peer.send_control(InvitePacket{.path = inbound.plan.path,
                                 .scheme = inbound.plan.scheme,
                                 .send = inbound.partner,
                                 .receive = inbound.id,
                                 .size = inbound.size,
                                 .buffer = peer.core.transfers.buffers().describe(peer.connection, inbound.local)});
  if (inbound.ring.is_open()) inbound.lend_ring();
}

/// Between the devices of a host, either side can map the other's memory if that is shared. Returns false if neither
/// is.
bool accept_between_devices(Inbound& inbound) {
  Peer& peer = inbound.peer;
  if (inbound.remote.try_map(inbound.local.buffer)) {
    inbound.plan = plan_mapped(inbound.local.buffer, inbound.remote.buffer, Side::receiver);
    inbound.read_all();
    return true;
  }
  if (!peer.core.transfers.buffers().can_share(peer.connection, inbound.local.buffer)) return false;
  inbound.plan.path = Path::write;
  invite(inbound);
  return true;
}

}  // namespace

void start_sender_initiated(Peer& peer, Send& send) {
  Outbound& outbound = peer.core.outbounds.make(peer, send, Protocol::sender);
  outbound.share_claim();
  outbound.local.expose(peer.connection, Access::read);
  outbound.send_offer(outbound.make_offer(Kind::offer));
}

void on_offer(Peer& peer, const OfferPacket& packet) {
  Receive* receive = peer.match(packet.envelope);
  Inbound& inbound =
      receive && receive->advert ? *receive->advert : peer.core.inbounds.make(peer, ReceiverState::offered);
  inbound.read_offer(packet);
  if (!receive) {
    Arrival& arrival = peer.keep_unexpected(packet.envelope, packet.size);
    arrival.offer = &inbound;
    arrival.send = packet.send;
    arrival.is_over_budget = packet.is_over_budget != 0;
    return;
  }
  // Where the sides share the work, an advert that crossed the offer has served as an early invitation.
  if (receive->advert && !inbound.claim.is_shared()) peer.adverts.back_off.on_unused();
  peer.tell_of_message(*receive, packet.envelope, packet.size);
  accept_offer(inbound, *receive);
}

void accept_offer(Inbound& inbound, Receive& receive) {
  Peer& peer = inbound.peer;
  const bool was_adverted = receive.advert != nullptr;
  inbound.bind(receive);
  if (inbound.is_hybrid) peer.connection.credit.repay(charge_for(0));
  if (inbound.size == 0) {
    inbound.state.enter(ReceiverState::reading);
    return inbound.settle(0);
  }

  const Shape& sender = inbound.remote.shape;
  const Shape& receiver = inbound.local.shape;
  if (sender.is_on_device && receiver.is_on_device && accept_between_devices(inbound)) return;
  if (inbound.claim.is_shared()) {
    if (!was_adverted) inbound.local.expose(peer.connection, Access::write);
    inbound.plan = plan_packets(sender, receiver);
    inbound.begin_pulling();
    return invite(inbound);
  }
  const auto plan_by = [&](auto rule) {
    return rule(sender, receiver, Side::receiver, peer.costs(), peer.core.forced_scheme());
  };
  inbound.plan = plan_by(inbound.is_hybrid ? plan_alone : select_plan);
  if (inbound.plan.path == Path::write && !was_adverted) {
    inbound.local.expose(peer.connection, Access::write);
    inbound.plan = plan_by(select_plan);
  }
  if (inbound.plan.path == Path::write_to_staging && !inbound.ring.open(peer.connection, inbound.size)) {
    inbound.plan = plan_packets(sender, receiver);
  }
  inbound.plan.path == Path::read ? inbound.read_all() : invite(inbound);
}

void on_invite(Peer& peer, const InvitePacket& packet) {
  // An advert may have invited the send already, and the send may even be over.
  Outbound* outbound = peer.find_outbound(packet.send);
  if (!outbound || outbound->state.is(SenderState::moving, SenderState::draining)) return;
  expect(outbound->protocol == Protocol::sender && packet.size > 0 && packet.size <= outbound->local.buffer.size() &&
             packet.scheme <= Scheme::none,
         "an invitation does not fit its offer");
  outbound->aim(packet.receive, peer.core.transfers.buffers().resolve(peer.id, packet.buffer, packet.size));
  outbound->plan = {.path = packet.path, .scheme = packet.scheme};

  switch (packet.path) {
    case Path::write_to_staging: return;
    case Path::read_from_staging:
      if (outbound->ring.open(peer.connection, outbound->size)) return outbound->fill_ring();
      outbound->plan = plan_packets(outbound->local.shape, outbound->remote.shape);
      return outbound->begin_pushing();
    case Path::write:
      expect(outbound->remote.shape.reachable || outbound->remote.allocation, "an invitation to write names no buffer");
      if (outbound->remote.shape.reachable || outbound->try_map()) {
        outbound->write_all();
      } else {
        outbound->plan = plan_packets(outbound->local.shape, outbound->remote.shape);
      }
      return outbound->begin_pushing();
    case Path::packets: return outbound->begin_pushing();
    case Path::read: break;
  }
  throw ProtocolError("an invitation names no known path");
}

/// The advert rule is not upset: a message is unexpected only if no advert that it crossed can match it.
void on_recall(Peer& peer, const RecallPacket& packet) {
  Core& core = peer.core;
  Arrival* arrival = core.matcher.find_arrival({packet.context, peer.id, packet.tag},
                                               [&](const Arrival& candidate) { return candidate.send == packet.send; });
  if (!arrival) return;
  expect(!peer.eager.is_filling(*arrival), "an eager message was recalled before its end");
  core.matcher.forget(*arrival);
  if (arrival->offer) {
    arrival->offer->discard();
  } else {
    peer.connection.credit.repay(charge_for(arrival->message.size));
  }
  core.arrivals.destroy(*arrival);
  peer.send_control(RecallPacket{.kind = Kind::recalled, .send = packet.send});
}

}  // namespace verbatim::protocols
