// The receiver-initiated protocol: the receiver has adverted its buffer, so the sender moves the data into it at once.
// The message's envelope is a "delivery", which follows the writes if they could all be posted, and leads otherwise.
#include "protocols/engine.hpp"

namespace verbatim::protocols {

void Engine::on_advert(Peer& peer, const AdvertPacket& packet) {
  expect(packet.capacity > 0, "an advert names an empty buffer");
  const Advert advert{packet.context, packet.tag, packet.receive, resolve(peer, packet.window, packet.capacity)};
  if (packet.guard_word != no_claim_word) peer.book.guard = AdvertGuard(peer.claim_word(packet.guard_word));
  const AdvertBook::Verdict verdict = peer.book.judge(packet, advert);
  if (verdict.fate == AdvertBook::Verdict::dropped) {
    return send_control(peer, AdvertNoticePacket{.kind = Kind::dropped, .receive = packet.receive});
  }
  // An offer crossed this advert, and its receiver may be away. A shared claim makes it safe to start without it.
  Outbound* crossed = find_outbound(peer, verdict.send);
  if (crossed && crossed->claim.is_shared() && !crossed->is_invited && peer.book.try_rely()) {
    send_control(peer, AdvertNoticePacket{.kind = Kind::relied, .receive = advert.receive});
    aim(*crossed, advert.receive, advert.window);
    crossed->plan = plan_packets(crossed->shape, advert.window.shape);
    begin_pushing(*crossed);
  }
}

/// Returns false, having sent nothing, if the buffers suit a plan in which the receiver leads, or the advert is void.
bool Engine::start_receiver_initiated(Peer& peer, Send& send, const Advert& advert) {
  Outbound& outbound = make_outbound(peer, send, Protocol::receiver);
  share_claim(outbound);
  const Shape& receiver = advert.window.shape;
  outbound.plan = outbound.claim.is_shared()
                      ? plan_packets(outbound.shape, receiver)
                      : select_plan(outbound.shape, receiver, Side::sender, peer.costs(), preferences());
  if ((outbound.plan.path != Path::write && outbound.plan.path != Path::packets) || !peer.book.try_rely()) {
    if (outbound.claim.is_shared()) peer.route->free_claim_words.push_back(outbound.claim_word);
    outbounds_.destroy(outbound);
    return false;
  }
  if (outbound.claim.is_shared()) {
    expose(outbound);
  } else {
    outbound.shape.reachable = false;
  }
  aim(outbound, advert.receive, advert.window);

  OfferPacket delivery = make_offer(outbound, Kind::delivery);
  delivery.receive = advert.receive;
  if (outbound.plan.path == Path::write) {
    outbound.limit = outbound.size;
    delivery.is_written = move_one_sidedly(outbound);
  }
  send_offer(outbound, delivery);
  if (delivery.is_written) {
    outbound.unannounced = 0;
  } else {
    begin_pushing(outbound);
  }
  return true;
}

void Engine::on_delivery(Peer& peer, const OfferPacket& packet) {
  Receive* receive = match(peer, packet.envelope);
  expect(receive && receive->advert && receive->advert->id == packet.receive,
         "a message went to another receive than the one that matches it");
  Inbound& inbound = *receive->advert;
  peer.back_off.on_used();
  receive->message = {packet.envelope.source_rank, packet.envelope.tag, packet.size};
  receive->checksum = peer.checksum_in;
  read_offer(inbound, packet);
  bind(inbound, *receive);
  note_reliance(peer);
  if (packet.is_written) return settle(inbound, inbound.size);
  if (inbound.claim.is_shared()) begin_pulling(inbound);
}

}  // namespace verbatim::protocols
