// Cancelling. An adverted receive stays posted until it is certain that its sender will not write to it: from the
// advert guard where the transport allows one, and otherwise from the sender's acknowledgement.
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
      tell_cancelled(send);
      send.done = send.cancelled = true;
    }
    return;
  }
  if (!peer.waiting_sends.is_member(send)) return;
  if (&send == &peer.waiting_sends.front() && peer.eager_out.is_under_way()) return;
  peer.waiting_sends.remove(send);
  tell_cancelled(send);
  send.done = send.cancelled = true;
}

void Engine::cancel(Receive& receive) {
  if (!Matcher::is_posted(receive)) return;
  if (!receive.advert) return finish_cancel(receive);
  Inbound& inbound = *receive.advert;
  if (std::exchange(inbound.is_revoked, true)) return;
  Peer& peer = *inbound.peer;
  GuardedAdverts& guarded = peer.guarded;
  if (!guarded.guard) return send_control(peer, AdvertNoticePacket{.kind = Kind::revoke, .receive = inbound.id});
  if (guarded.reliances_awaited) return;
  // Without this receive the sender's predictions for the later ones are wrong too, so all the adverts go.
  guarded.reliances_awaited = guarded.guard.end_epoch();
  ++guarded.epoch;
  if (guarded.reliances_awaited == guarded.reliances_seen) take_back_adverts(peer);
}

/// Called before each advert. A peer gets its guard with the first, or never.
void Engine::guard_adverts(Peer& peer) {
  const auto words = peer.transport->claim_words(options_.self);
  if (peer.guarded.guard || peer.route->next_guard_word == words.size()) return;
  peer.guarded.word = peer.route->next_guard_word++;
  words[peer.guarded.word] = 0;
  peer.guarded.guard = AdvertGuard(words[peer.guarded.word]);
}

void Engine::note_reliance(Peer& peer) {
  if (++peer.guarded.reliances_seen == peer.guarded.reliances_awaited) take_back_adverts(peer);
}

void Engine::take_back_adverts(Peer& peer) {
  for (Receive& receive : peer.posted) {
    if (!receive.advert) continue;
    if (receive.advert->is_revoked) {
      finish_cancel(receive);
    } else {
      discard_advert(receive);
    }
  }
  peer.guarded.reliances_awaited.reset();
  peer.should_advertise = true;
  mark_busy(peer);
}

void Engine::finish_cancel(Receive& receive) {
  if (receive.advert) discard_advert(receive);
  matcher_.unpost(receive);
  receive.message = {};
  if (receive.whole) unpack_whole_copy(receive);
  tell_cancelled(receive);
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
