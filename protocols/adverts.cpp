// The receiver's half of the advert rule: which posted receives may be adverted, and when that is worth it.
#include "protocols/engine.hpp"

namespace verbatim::protocols {

void Engine::consider_advert(Peer& peer) {
  peer.back_off.on_receive();
  if (peer.back_off.is_quiet() && preferences().protocol != Protocol::receiver) return;
  // The message may be here already.
  peer.transport->poll(*this);
  advertise(peer);
}

/// Adverts what it may of the peer's oldest receives. Looking no further keeps the cost of posting constant.
void Engine::advertise(Peer& peer) {
  peer.should_advertise = peer.has_held_back_adverts = false;
  if (peer.back_off.is_quiet() && preferences().protocol != Protocol::receiver) return;
  if (peer.guarded.reliances_awaited) return;
  std::size_t position = 0;
  for (Receive& receive : peer.posted) {
    if (++position > max_advert_window) {
      peer.has_held_back_adverts = true;
      return;
    }
    if (receive.advert || !peer.is_worth_advert(receive)) continue;
    const std::optional<std::uint64_t> oldest = oldest_rival_advert(peer, receive);
    // One that is sure to be dropped would be sent again and again. It waits for its older rivals to match instead.
    const bool would_stand = oldest && is_before(peer.last_dropped_advert, *oldest);
    // Adverts are never worth a longer backlog.
    if (would_stand && peer.backlog.empty() && pinned_by_adverts_ + receive.buffer.size() <= options_.advert_budget) {
      send_advert(peer, receive, *oldest);
    } else {
      peer.has_held_back_adverts = true;
    }
  }
}

/// Its rivals are the earlier receives that could take the same message. Returns the least advert number among them
/// and the next one, or nothing if a rival has no advert: the sender could not then predict the match.
std::optional<std::uint64_t> Engine::oldest_rival_advert(const Peer& peer, const Receive& receive) const {
  std::size_t looked_at = 0;
  for (const Receive& earlier : posted_for_any_peer_) {
    if (earlier.posting_number > receive.posting_number) break;
    if (++looked_at > max_advert_window || earlier.selector.overlaps(receive.selector)) return std::nullopt;
  }
  std::uint64_t oldest = peer.next_advert_number;
  for (const Receive& earlier : peer.posted) {
    if (&earlier == &receive) break;
    if (!earlier.selector.overlaps(receive.selector)) continue;
    if (!earlier.advert) return std::nullopt;
    if (is_before(earlier.advert->advert_number, oldest)) oldest = earlier.advert->advert_number;
  }
  return oldest;
}

void Engine::send_advert(Peer& peer, Receive& receive, std::uint64_t oldest) {
  Inbound& inbound = make_inbound(peer);
  receive.advert = &inbound;
  attach(inbound, receive);
  // The gaps of a layout are pinned too.
  inbound.shape.reachable &= pinned_by_adverts_ + receive.buffer.footprint().length <= options_.advert_budget;
  expose(inbound);
  inbound.pinned = inbound.shape.reachable ? receive.buffer.footprint().length : 0;
  pinned_by_adverts_ += inbound.pinned;
  guard_adverts(peer);
  inbound.advert_number = peer.next_advert_number++;
  send_control(peer, AdvertPacket{.context = receive.selector.context,
                                  .tag = receive.selector.tag,
                                  .guard_word = peer.guarded.word,
                                  .epoch = peer.guarded.epoch,
                                  .receive = inbound.id,
                                  .number = inbound.advert_number,
                                  .oldest = oldest,
                                  .seen = peer.seen,
                                  .capacity = receive.buffer.size(),
                                  .window = describe(inbound)});
}

void Engine::discard_advert(Receive& receive) { destroy(*std::exchange(receive.advert, nullptr)); }

void Engine::waste_advert(Peer& peer, Receive& receive) {
  peer.back_off.on_unused();
  discard_advert(receive);
}

void Engine::on_dropped(Peer& peer, Id id) {
  Inbound* inbound = find_inbound(peer, id);
  if (!inbound || !inbound->receive) return;
  peer.last_dropped_advert = inbound->advert_number;
  if (inbound->is_matched) return;
  if (inbound->is_revoked) return finish_cancel(*inbound->receive);
  discard_advert(*inbound->receive);
  peer.should_advertise = true;
  mark_busy(peer);
}

}  // namespace verbatim::protocols
