#include "protocols/tagged/receiver_initiated.hpp"

namespace verbatim::protocols {

void on_advert(Peer& peer, const AdvertPacket& packet) {
  expect(packet.capacity > 0, "an advert names an empty buffer");
  const Advert advert{packet.context, packet.tag, packet.receive,
                      peer.core.transfers.buffers().resolve(peer.id, packet.buffer, packet.capacity)};
  if (packet.guard_word != no_claim_word) peer.book.guard = AdvertGuard(peer.claim_word(packet.guard_word));
  const AdvertBook::Verdict verdict = peer.book.judge(packet, advert);
  if (verdict.fate == AdvertBook::Verdict::dropped) {
    return peer.send_control(AdvertNoticePacket{.kind = Kind::dropped, .receive = packet.receive});
  }
  // An offer crossed this advert, and its receiver may be away. A shared claim makes it safe to start without it.
  Outbound* crossed = peer.find_outbound(verdict.send);
  if (crossed && crossed->claim.is_shared() && crossed->state.is(SenderState::offered) && peer.book.try_rely()) {
    peer.send_control(AdvertNoticePacket{.kind = Kind::relied, .receive = advert.receive});
    crossed->aim(advert.receive, advert.buffer);
    crossed->plan = plan_packets(crossed->local.shape, advert.buffer.shape);
    crossed->begin_pushing();
  }
}

void on_revoke(Peer& peer, Id receive) {
  peer.book.revoke(receive);
  peer.send_control(AdvertNoticePacket{.kind = Kind::revoked, .receive = receive});
}

bool start_receiver_initiated(Peer& peer, Send& send, const Advert& advert) {
  Outbound& outbound = peer.core.outbounds.make(peer, send, Protocol::receiver);
  outbound.share_claim();
  const Shape& sender = outbound.local.shape;
  const Shape& receiver = advert.buffer.shape;
  outbound.plan = outbound.claim.is_shared()
                      ? plan_packets(sender, receiver)
                      : select_plan(sender, receiver, Side::sender, peer.costs(), peer.core.forced_scheme());
  outbound.remote = advert.buffer;
  // If this rank cannot map the receiver's device memory, the receiver may be able to map this rank's.
  const bool is_for_receiver = sender.is_on_device && receiver.is_on_device && !outbound.try_map() &&
                               peer.core.transfers.buffers().can_share(peer.connection, send.buffer);
  if (is_for_receiver || (outbound.plan.path != Path::write && outbound.plan.path != Path::packets) ||
      !peer.book.try_rely()) {
    peer.core.outbounds.destroy(outbound);
    send.outbound = nullptr;
    return false;
  }
  if (outbound.claim.is_shared()) {
    outbound.local.expose(peer.connection, Access::read);
  } else {
    outbound.local.shape.reachable = false;
  }
  outbound.aim(advert.receive, outbound.remote);

  OfferPacket delivery = outbound.make_offer(Kind::delivery);
  delivery.receive = advert.receive;
  if (outbound.plan.path == Path::write) {
    outbound.write_all();
    delivery.is_written = outbound.post();
  }
  outbound.send_offer(delivery);
  delivery.is_written ? outbound.forget_unannounced() : outbound.begin_pushing();
  return true;
}

void on_delivery(Peer& peer, const OfferPacket& packet) {
  Receive* receive = peer.match(packet.envelope);
  expect(receive && receive->advert && receive->advert->id == packet.receive,
         "a message went to another receive than the one that matches it");
  Inbound& inbound = *receive->advert;
  peer.adverts.back_off.on_used();
  peer.tell_of_message(*receive, packet.envelope, packet.size);
  inbound.read_offer(packet);
  inbound.bind(*receive);
  peer.adverts.on_relied();
  if (packet.is_written) return inbound.settle(inbound.size);
  if (inbound.claim.is_shared()) inbound.begin_pulling();
}

}  // namespace verbatim::protocols
