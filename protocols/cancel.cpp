// Cancelling. An adverted receive stays posted until its sender has acknowledged, since it may be being written.
#include "protocols/engine.hpp"

namespace verbatim::protocols {

void Engine::cancel(Send& send) {
  if (send.done) return;
  Peer& peer = peer_of(send.selector.peer);
  if (peer.is_self()) {
    for (Arrival& arrival : matcher_.arrivals()) {
      if (arrival.own_send != &send) continue;
      matcher_.forget(arrival);
      arrivals_.destroy(arrival);
      send.done = send.cancelled = true;
    }
    return;
  }
  if (!peer.waiting_sends.is_member(send)) return;
  if (&send == &peer.waiting_sends.front() && peer.eager_out.is_under_way()) return;
  peer.waiting_sends.remove(send);
  send.done = send.cancelled = true;
}

void Engine::cancel(Receive& receive) {
  if (!Matcher::is_posted(receive)) return;
  if (!receive.advert) return finish_cancel(receive);
  Inbound& inbound = *receive.advert;
  if (std::exchange(inbound.is_revoked, true)) return;
  send_control(*inbound.peer, AdvertNoticePacket{.kind = Kind::revoke, .receive = inbound.id});
}

void Engine::finish_cancel(Receive& receive) {
  if (receive.advert) discard_advert(receive);
  matcher_.unpost(receive);
  receive.message = {};
  if (receive.whole) unpack_whole_copy(receive);
  receive.done = receive.cancelled = true;
}

void Engine::on_revoke(Peer& peer, Id id) {
  peer.book.revoke(id);
  send_control(peer, AdvertNoticePacket{.kind = Kind::revoked, .receive = id});
}

void Engine::on_revoked(Peer& peer, Id id) {
  Inbound* inbound = find_inbound(peer, id);
  if (inbound && inbound->is_revoked && !inbound->is_matched) finish_cancel(*inbound->receive);
}

}  // namespace verbatim::protocols
