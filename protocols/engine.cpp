// Starts operations, hands each packet to its protocol, and drives the peers that have work waiting.
#include "protocols/engine.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

namespace verbatim::protocols {

Engine::Engine(EngineOptions options)
    : peers_(options.ranks),
      is_observed_(!options.observers.empty()),
      has_extra_steps_(is_observed_ || options.preferences.scheme == Scheme::whole),
      options_(std::move(options)) {
  for (Transport* transport : options_.transports) {
    Route& route = routes_.emplace_back();
    route.transport = transport;
    route.costs = transport->costs();
    route.costs.eager_limit = options_.eager_limit.value_or(route.costs.eager_limit);
    route.costs.hybrid_limit = options_.hybrid_limit.value_or(route.costs.hybrid_limit);
    route.next_guard_word = static_cast<std::uint32_t>(transport->claim_words(options_.self).size() / 2);
    if (shares_the_work(route.costs, preferences())) {
      route.free_claim_words.resize(route.next_guard_word);
      std::iota(route.free_claim_words.rbegin(), route.free_claim_words.rend(), 0);
    }
  }
  routes_.emplace_back();
}

Engine::~Engine() = default;

Peer& Engine::meet(PeerId id) {
  Transport* transport = id == options_.self ? nullptr : &options_.transport_for(id);
  Route& route = *std::ranges::find(routes_, transport, &Route::transport);
  Peer& peer =
      *(peers_[index_of(id)] = std::make_unique<Peer>(id, route, options_.advert_window, options_.first_count));
  peer.credit = static_cast<std::int64_t>(options_.unexpected_share);
  if (peer.is_self()) return peer;

  const Costs& costs = route.costs;
  const std::optional<Protocol> forced = preferences().protocol;
  if (!is_observed_ && (!forced || forced == Protocol::eager)) {
    peer.short_limit = std::min(costs.eager_limit, fragment_size(costs, 0)) + 1;
  }
  if (options_.adverts) peer.min_advert = smallest_advert(costs, preferences());
  return peer;
}

void Engine::start(Send& send) {
  send.done = send.cancelled = false;
  send.whole.reset();
  if (has_extra_steps_) prepare(send);
  Peer& peer = peer_of(send.selector.peer);
  if (peer.is_self()) return send_to_self(peer, send);

  // An advert or a credit that has arrived may change the choice of protocol.
  const std::size_t size = send.buffer.size();
  if (size >= peer.min_advert || peer.credit < charge_for(size)) peer.transport->poll(*this);
  peer.waiting_sends.push_back(send);
  mark_busy(peer);
  advance(peer);
}

void Engine::start_waiting_sends(Peer& peer) {
  while (!peer.waiting_sends.empty() && peer.backlog.empty()) {
    Send& send = peer.waiting_sends.front();
    if (!(peer.eager_out.is_under_way() ? continue_eager(peer, send) : start_protocol(peer, send))) return;
    peer.waiting_sends.remove(send);
    something_happened_ = true;
  }
}

/// Returns false if the send must stay at the head of its queue for want of room.
bool Engine::start_protocol(Peer& peer, Send& send) {
  if (send.checksum != peer.checksum_out && !announce_checksum(peer, send)) return false;
  const Advert* advert = peer.book.find(send.selector.context, send.selector.tag);
  SendFacts facts{.size = send.buffer.size(),
                  .contiguous = send.buffer.is_contiguous(),
                  .synchronous = send.synchronous,
                  .has_advert = advert != nullptr,
                  .has_credit = peer.credit >= charge_for(send.buffer.size())};
  // A protocol that turns out to lack something leaves the choice to be made again without it.
  while (true) {
    switch (select_protocol(facts, peer.costs(), preferences())) {
      case Protocol::eager: return start_eager(peer, send);
      case Protocol::sender: start_sender_initiated(peer, send); return true;
      case Protocol::hybrid:
        if (start_hybrid(peer, send)) return true;
        facts.has_staging = false;
        break;
      case Protocol::receiver:
        if (start_receiver_initiated(peer, send, *advert)) return true;
        facts.has_advert = facts.has_staging = false;
        break;
    }
  }
}

void Engine::start(Receive& receive, Arrival& set_aside) {
  receive.done = receive.cancelled = false;
  if (has_extra_steps_) {
    prepare(receive);
    receive.checksum = set_aside.checksum;
  }
  receive.message = set_aside.message;
  if (set_aside.offer) {
    accept_offer(*set_aside.offer, receive);
  } else if (set_aside.own_send) {
    receive_from_self(receive, *set_aside.own_send, Protocol::sender);
  } else {
    receive_unexpected_eager(peer_of(set_aside.selector.peer), receive, set_aside);
  }
  arrivals_.destroy(set_aside);
}

Arrival& Engine::keep_unexpected(Peer& peer, const Envelope& envelope, std::size_t size) {
  Arrival& arrival = arrivals_.make();
  arrival.selector = {envelope.context, peer.id, envelope.tag};
  arrival.message = {envelope.source_rank, envelope.tag, size};
  matcher_.keep(arrival);
  return arrival;
}

void Engine::on_packet(PeerId from, std::span<const std::byte> bytes) {
  Peer& peer = peer_of(from);
  try {
    // No packet is shorter than an envelope.
    const auto envelope = read_header<Envelope>(bytes);
    if (envelope.kind == Kind::eager) return on_eager(peer, envelope, bytes.subspan(sizeof envelope));
    dispatch(peer, envelope.kind, bytes);
  } catch (const ProtocolError& error) {
    throw ProtocolError("rank " + std::to_string(index_of(from)) + " broke the protocol: " + error.what() +
                        ". Check that all ranks run the same version of Verbatim, and that none overwrites its memory");
  }
}

[[gnu::noinline]] void Engine::dispatch(Peer& peer, Kind kind, std::span<const std::byte> bytes) {
  const auto with_body = [&]<class Packet>(void (Engine::*handle)(Peer&, const Packet&, std::span<const std::byte>)) {
    const auto packet = read_header<Packet>(bytes);
    (this->*handle)(peer, packet, bytes.subspan(sizeof packet));
  };
  switch (kind) {
    case Kind::eager: return with_body(&Engine::on_eager);
    case Kind::eager_start: return with_body(&Engine::on_eager_start);
    case Kind::data: return with_body(&Engine::on_data);
    case Kind::layout: return with_body(&Engine::on_layout);
    case Kind::offer:
    case Kind::hybrid_offer: return on_offer(peer, read_header<OfferPacket>(bytes));
    case Kind::delivery: return on_delivery(peer, read_header<OfferPacket>(bytes));
    case Kind::invite: return on_invite(peer, read_header<InvitePacket>(bytes));
    case Kind::grant: return on_grant(peer, read_header<GrantPacket>(bytes));
    case Kind::moved: return on_moved(peer, read_header<MovedPacket>(bytes));
    case Kind::done: return on_done(peer, read_header<DonePacket>(bytes));
    case Kind::advert: return on_advert(peer, read_header<AdvertPacket>(bytes));
    case Kind::dropped: return on_dropped(peer, read_header<AdvertNoticePacket>(bytes).receive);
    case Kind::revoke: return on_revoke(peer, read_header<AdvertNoticePacket>(bytes).receive);
    case Kind::revoked: return on_revoked(peer, read_header<AdvertNoticePacket>(bytes).receive);
    case Kind::relied: return note_reliance(peer);
    case Kind::checksum: peer.checksum_in = read_header<ChecksumPacket>(bytes).checksum; return;
    case Kind::credit: return on_credit(peer, read_header<CreditPacket>(bytes));
  }
  throw ProtocolError("a packet is of no known kind");
}

bool Engine::is_early(PeerId from) {
  const Peer& peer = peer_of(from);
  // A rendezvous may be waiting for a packet behind this one.
  return waits_in_lockstep_ > 0 && peer.posted.empty() && posted_for_any_peer_.empty() && !peer.eager_receive &&
         inbounds_.size() == 0 && outbounds_.size() == 0;
}

void Engine::mark_busy(Peer& peer) {
  if (!busy_peers_.is_member(peer)) busy_peers_.push_back(peer);
}

void Engine::advance(Peer& peer) {
  flush_backlog(peer);
  if (peer.should_advertise) advertise(peer);
  start_waiting_sends(peer);
  push(peer);
  pull(peer);
  if (peer.backlog.empty() && peer.waiting_sends.empty() && peer.pushing.empty() && peer.pulling.empty()) {
    busy_peers_.remove(peer);
  }
}

bool Engine::progress() {
  bool polled = false;
  for (Transport* transport : options_.transports) polled |= transport->poll(*this);
  if (busy_peers_.empty()) return polled;
  something_happened_ = polled;
  for (Peer& peer : busy_peers_) advance(peer);
  return something_happened_;
}

bool Engine::is_quiet() const {
  return busy_peers_.empty() && unfinished_matches_ == 0 && pieces_.size() == 0 &&
         std::ranges::all_of(options_.transports, &Transport::is_flushed);
}

void Engine::for_each_pending(const std::function<void(const Operation&, Side)>& visit) const {
  outbounds_.for_each([&](const Outbound& outbound) {
    if (outbound.send && !List<Send>::is_member(*outbound.send)) visit(*outbound.send, Side::sender);
  });
  inbounds_.for_each([&](const Inbound& inbound) {
    if (inbound.is_matched) visit(*inbound.receive, Side::receiver);
  });
  for (const Arrival& arrival : matcher_.arrivals()) {
    if (arrival.own_send) visit(*arrival.own_send, Side::sender);
  }
  for (const Receive& receive : posted_for_any_peer_) visit(receive, Side::receiver);
  for (const auto& peer : peers_) {
    if (!peer) continue;
    for (const Send& send : peer->waiting_sends) visit(send, Side::sender);
    for (const Receive& receive : peer->posted) visit(receive, Side::receiver);
    if (peer->eager_receive) visit(*peer->eager_receive, Side::receiver);
  }
}

}  // namespace verbatim::protocols
