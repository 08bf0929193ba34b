// The two sides of a rendezvous from envelope to completion, whichever protocol began it.
#include <algorithm>

#include "protocols/engine.hpp"

namespace verbatim::protocols {

namespace {

/// A peer that is known to be at work may need the time for a few of the largest packets, from cold memory.
constexpr std::int64_t patience_factor_at_work = 12;

}  // namespace

// The sender

Outbound& Engine::make_outbound(Peer& peer, Send& send, Protocol protocol) {
  Outbound& outbound = outbounds_.make();
  outbound.peer = &peer;
  outbound.send = &send;
  outbound.protocol = protocol;
  outbound.packed_whole = send.whole != nullptr;
  outbound.buffer = send.buffer;
  outbound.shape = shape_of(send.buffer, peer.costs(), preferences());
  return outbound;
}

void Engine::share_claim(Outbound& outbound) {
  Route& route = *outbound.peer->route;
  if (route.free_claim_words.empty() || outbound.buffer.size() == 0) return;
  outbound.claim_word = route.free_claim_words.back();
  route.free_claim_words.pop_back();
  std::atomic<std::uint64_t>& word = route.transport->claim_words(options_.self)[outbound.claim_word];
  outbound.claim.share(word, word.load(std::memory_order_relaxed));
}

OfferPacket Engine::make_offer(Outbound& outbound, Kind kind) {
  const Send& send = *outbound.send;
  return {.envelope = {kind, send.selector.context, send.selector.tag, send.source_rank},
          .size = outbound.buffer.size(),
          .send = outbound.id,
          .window = describe(outbound),
          .claim_start = outbound.claim.start(),
          .claim_word = outbound.claim_word};
}

void Engine::send_offer(Outbound& outbound, const OfferPacket& packet) {
  outbound.peer->book.record(packet.envelope.context, packet.envelope.tag, outbound.id);
  send_control(*outbound.peer, packet, packet.is_written ? Ordering::after_writes : Ordering::among_packets);
}

/// Notes the receive that the message goes to.
void Engine::aim(Outbound& outbound, Id receive, const Window& window) {
  outbound.is_invited = true;
  outbound.partner = receive;
  outbound.remote = window;
  outbound.size = std::min(outbound.buffer.size(), window.buffer.size());
}

void Engine::begin_pushing(Outbound& outbound) {
  Peer& peer = *outbound.peer;
  if (peer.pushing.empty()) peer.waiting_for_room.restart();
  if (!peer.pushing.is_member(outbound)) peer.pushing.push_back(outbound);
  mark_busy(peer);
}

void Engine::push(Peer& peer) {
  for (Outbound& outbound : peer.pushing) {
    if (!move_one_sidedly(outbound)) return;
    announce_writes(outbound);
    if (outbound.plan.path != Path::packets ||
        (is_split(outbound) ? outbound.claim.left(outbound.size) == 0 : stream(outbound))) {
      peer.pushing.remove(outbound);
      finish_if_settled(outbound);
      continue;
    }
    if (!should_write(outbound)) return;
    if (!take_over(outbound)) continue;
    if (move_one_sidedly(outbound)) announce_writes(outbound);
    return;
  }
}

/// For a message that is not moving in packets.
bool Engine::should_write(Outbound& outbound) {
  Peer& peer = *outbound.peer;
  std::optional<std::int64_t> patience = peer.costs().patience;
  if (!patience) return false;
  if (is_split(outbound)) {
    // A read leaves the data in the cache of the rank that wants it. So reading goes first, on both sides.
    if (!peer.pulling.empty()) return false;
    if (outbound.claim.left(outbound.size) < outbound.size) return true;
  } else if (peer.waiting_for_room.was_at_work()) {
    *patience *= patience_factor_at_work;
  }
  return peer.waiting_for_room.has_run_for(*patience, options_.now());
}

void Engine::finish_if_settled(Outbound& outbound) {
  const bool moved_all = outbound.is_invited && outbound.settled == outbound.size && outbound.unannounced == 0;
  if (!(moved_all || outbound.receiver_is_done) || !outbound.pieces.empty()) return;

  Peer& peer = *outbound.peer;
  if (peer.pushing.is_member(outbound)) peer.pushing.remove(outbound);
  if (outbound.claim.is_shared()) {
    outbound.claim.close(outbound.buffer.size());
    peer.route->free_claim_words.push_back(outbound.claim_word);
  }
  if (outbound.protocol != Protocol::eager) {
    peer.route->statistics.count(outbound.protocol, outbound.scheme(), outbound.buffer.size());
  }
  if (is_observed_ && outbound.send) tell_sent(peer, *outbound.send, outbound.protocol, outbound.scheme());
  if (outbound.send && outbound.receiver_is_done) {
    outbound.send->done = true;
  } else if (outbound.send) {
    complete_after_backlog(peer, *outbound.send);
  }
  outbounds_.destroy(outbound);
  something_happened_ = true;
}

Outbound* Engine::find_outbound(const Peer& peer, Id id) {
  Outbound* outbound = outbounds_.find(id);
  return outbound && outbound->peer == &peer ? outbound : nullptr;
}

void Engine::on_done(Peer& peer, const DonePacket& packet) {
  Outbound* outbound = find_outbound(peer, packet.send);
  expect(
      outbound && packet.scheme <= Scheme::none && !(outbound->send && peer.waiting_sends.is_member(*outbound->send)),
      "a message was acknowledged that is not under way");
  if (packet.scheme != Scheme::none) outbound->plan.scheme = packet.scheme;
  outbound->receiver_is_done = true;
  finish_if_settled(*outbound);
}

// The receiver

Inbound& Engine::make_inbound(Peer& peer) {
  Inbound& inbound = inbounds_.make();
  inbound.peer = &peer;
  return inbound;
}

void Engine::read_offer(Inbound& inbound, const OfferPacket& packet) {
  Peer& peer = *inbound.peer;
  inbound.partner = packet.send;
  inbound.remote = resolve(peer, packet.window, packet.size);
  inbound.is_hybrid = packet.envelope.kind == Kind::hybrid_offer;
  expect(!inbound.is_hybrid || inbound.remote.shape.reachable, "a hybrid offer names no copy");
  if (packet.claim_word != no_claim_word) inbound.claim.share(peer.claim_word(packet.claim_word), packet.claim_start);
}

void Engine::attach(Inbound& inbound, Receive& receive) {
  inbound.receive = &receive;
  inbound.buffer = receive.buffer;
  inbound.shape = shape_of(receive.buffer, inbound.peer->costs(), preferences());
  inbound.shape.has_sink = receive.sink != nullptr;
}

/// Ties an offer or a delivery to the receive that matched it.
void Engine::bind(Inbound& inbound, Receive& receive) {
  if (!std::exchange(receive.advert, nullptr)) attach(inbound, receive);
  inbound.size = std::min(receive.message.size, receive.buffer.size());
  inbound.buffer = receive.buffer.slice(0, inbound.size);
  inbound.is_matched = true;
  ++unfinished_matches_;
}

void Engine::begin_pulling(Inbound& inbound) {
  Peer& peer = *inbound.peer;
  const bool may_take_over = inbound.claim.is_shared() && inbound.remote.shape.reachable;
  if (inbound.next == inbound.limit && !may_take_over) return;
  if (peer.pulling.empty()) peer.waiting_for_data.restart();
  if (!peer.pulling.is_member(inbound)) peer.pulling.push_back(inbound);
  mark_busy(peer);
}

void Engine::pull(Peer& peer) {
  for (Inbound& inbound : peer.pulling) {
    if (!move_one_sidedly(inbound)) return;
    if (inbound.claim.is_shared()) {
      const bool was_at_work = inbound.settled > 0 && !inbound.sender_awaits_done;
      const std::int64_t patience = *peer.costs().patience * (was_at_work ? patience_factor_at_work : 1);
      if (!is_split(inbound) && !peer.waiting_for_data.has_run_for(patience, options_.now())) return;
      if (take_over(inbound)) {
        move_one_sidedly(inbound);
        return;
      }
    }
    peer.pulling.remove(inbound);
  }
}

/// Notes that more bytes are in the receive's buffer, and completes it with the last.
void Engine::settle(Inbound& inbound, std::size_t bytes) {
  expect(bytes <= inbound.size - inbound.settled, "more data came than a message holds");
  inbound.settled += bytes;
  if (inbound.settled < inbound.size) return;
  expect(inbound.pieces.empty(), "a message ended while it was being read");

  Peer& peer = *inbound.peer;
  Receive& receive = *inbound.receive;
  if (has_extra_steps_) conclude(receive);
  if (inbound.sender_awaits_done) {
    send_control(peer, DonePacket{.scheme = inbound.plan.scheme, .send = inbound.partner});
  }
  if (inbound.sender_awaits_done && !inbound.is_hybrid) {
    complete_after_backlog(peer, receive);
  } else {
    receive.done = true;
  }
  --unfinished_matches_;
  destroy(inbound);
}

void Engine::destroy(Inbound& inbound) {
  if (inbound.peer->pulling.is_member(inbound)) inbound.peer->pulling.remove(inbound);
  pinned_by_adverts_ -= inbound.pinned;
  inbounds_.destroy(inbound);
}

Inbound* Engine::find_inbound(const Peer& peer, Id id) {
  Inbound* inbound = inbounds_.find(id);
  return inbound && inbound->peer == &peer ? inbound : nullptr;
}

void Engine::on_moved(Peer& peer, const MovedPacket& packet) {
  if (packet.to_sender) {
    Outbound* outbound = find_outbound(peer, packet.id);
    expect(outbound && outbound->ring && packet.length <= outbound->granted - outbound->settled,
           "more was read than was staged");
    outbound->settled += packet.length;
    return grant(*outbound);
  }
  Inbound* inbound = find_inbound(peer, packet.id);
  expect(inbound && inbound->is_matched, "data was written for no receive");
  if (inbound->ring) return drain_ring(*inbound, packet.length);
  settle(*inbound, packet.length);
}

}  // namespace verbatim::protocols
