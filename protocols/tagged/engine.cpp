#include "protocols/tagged/engine.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "protocols/tagged/receiver_initiated.hpp"
#include "protocols/tagged/self.hpp"
#include "protocols/tagged/sender_initiated.hpp"

namespace verbatim::protocols {

namespace {

Outbound& outbound_named(const Peer& peer, Id id) {
  Outbound* outbound = peer.find_outbound(id);
  expect(outbound != nullptr, "a packet names a send that is not under way");
  return *outbound;
}

Inbound& inbound_named(const Peer& peer, Id id) {
  Inbound* inbound = peer.find_inbound(id);
  expect(inbound != nullptr, "a packet names a receive that is not under way");
  return *inbound;
}

void on_data(Peer& peer, const DataPacket& packet, PacketBytes data) {
  expect(packet.length <= data.size(), "a packet is shorter than its data");
  // The receiver took the last chunk after the sender had reserved a packet for it.
  if (packet.length == 0) return;
  data = data.first(packet.length);
  peer.waiting_for_data.restart();
  packet.receive == Id::none ? peer.eager.on_data(data) : inbound_named(peer, packet.receive).on_data(packet, data);
}

void on_grant(Peer& peer, const GrantPacket& packet) {
  if (packet.to_sender) {
    Outbound& outbound = outbound_named(peer, packet.id);
    outbound.use_grant(packet);
    return outbound.begin_pushing();
  }
  Inbound& inbound = inbound_named(peer, packet.id);
  inbound.use_grant(packet);
  inbound.begin_pulling();
}

void on_moved(Peer& peer, const MovedPacket& packet) {
  if (packet.to_sender) return outbound_named(peer, packet.id).on_read_from_ring(packet.length);
  inbound_named(peer, packet.id).on_written(packet.length);
}

void on_done(Peer& peer, const DonePacket& packet) { outbound_named(peer, packet.send).on_done(packet); }

[[gnu::noinline]] void dispatch(Peer& peer, Kind kind, PacketBytes bytes) {
  const auto notice = [&] { return read_header<AdvertNoticePacket>(bytes).receive; };
  switch (kind) {
    case Kind::eager_start: {
      const auto packet = read_header<EagerStartPacket>(bytes);
      return peer.eager.on_start(packet, bytes.subspan(sizeof packet));
    }
    case Kind::data: {
      const auto packet = read_header<DataPacket>(bytes);
      return on_data(peer, packet, bytes.subspan(sizeof packet));
    }
    case Kind::offer:
    case Kind::hybrid_offer: return on_offer(peer, read_header<OfferPacket>(bytes));
    case Kind::delivery: return on_delivery(peer, read_header<OfferPacket>(bytes));
    case Kind::invite: return on_invite(peer, read_header<InvitePacket>(bytes));
    case Kind::grant: return on_grant(peer, read_header<GrantPacket>(bytes));
    case Kind::moved: return on_moved(peer, read_header<MovedPacket>(bytes));
    case Kind::done: return on_done(peer, read_header<DonePacket>(bytes));
    case Kind::advert: return on_advert(peer, read_header<AdvertPacket>(bytes));
    case Kind::dropped: return peer.adverts.on_dropped(notice());
    case Kind::revoke: return on_revoke(peer, notice());
    case Kind::revoked: return peer.adverts.on_revoked(notice());
    case Kind::relied: return peer.adverts.on_relied();
    case Kind::recall: return on_recall(peer, read_header<RecallPacket>(bytes));
    case Kind::recalled: return outbound_named(peer, read_header<RecallPacket>(bytes).send).on_recalled();
    case Kind::checksum: peer.checksum = read_header<ChecksumPacket>(bytes).checksum; return;
    default: throw ProtocolError("a packet is of no known kind");
  }
}

}  // namespace

Engine::Engine(Transfers& transfers, EngineOptions options)
    : peers_(transfers.worker().directory().size()),
      has_extra_steps_(!options.observers.empty() || transfers.forced_scheme() == Scheme::whole),
      core_(transfers, std::move(options)) {
  Worker& worker = core_.worker;
  worker.directory().on_growth([this] { peers_.resize(core_.worker.directory().size()); });
  worker.handle({Kind::eager, Kind::eager_start, Kind::offer, Kind::hybrid_offer, Kind::delivery, Kind::data,
                 Kind::invite, Kind::grant, Kind::moved, Kind::done, Kind::advert, Kind::dropped, Kind::revoke,
                 Kind::revoked, Kind::relied, Kind::recall, Kind::recalled, Kind::checksum},
                *this);
  for (const Route& way : worker.routes()) {
    MessageRoute& route = routes_.emplace_back(MessageRoute{&way, way.costs});
    if (!way.transport) continue;
    route.costs.eager_limit = core_.options.eager_limit.value_or(route.costs.eager_limit);
    route.costs.hybrid_limit = core_.options.hybrid_limit.value_or(route.costs.hybrid_limit);
    route.next_guard_word =
        static_cast<std::uint32_t>(way.transport->claim_words(worker.directory().self()).size() / 2);
    if (shares_the_work(route.costs, core_.forced_scheme())) {
      route.free_claim_words.resize(route.next_guard_word);
      std::iota(route.free_claim_words.rbegin(), route.free_claim_words.rend(), 0);
    }
  }
}

Engine::~Engine() = default;

Peer& Engine::meet(PeerId id) {
  Connection& connection = core_.worker.connection(id);
  MessageRoute& route = *std::ranges::find(routes_, &connection.route, &MessageRoute::route);
  return *(peers_[index_of(id)] = std::make_unique<Peer>(core_, connection, route));
}

/// A device takes about as long for 64 KiB as for one byte, so a small message visits it once and not for each packet.
bool Engine::goes_whole(const Buffer& buffer) const {
  constexpr std::size_t largest_small = 64 << 10;
  return (buffer.is_on_device() && buffer.size() <= largest_small) ||
         (core_.forced_scheme() == Scheme::whole && !buffer.is_contiguous());
}

bool Engine::prepare(Send& send) {
  if (goes_whole(send.buffer)) send.note_failure_of([&] { whole_.wrap(send); });
  if (!send.has_failed) core_.observers.tell(&Observer::on_send, send);
  return !send.has_failed;
}

void Engine::prepare(Receive& receive) {
  // The check mode looks for overlaps of the program's own buffers.
  const bool is_checked_on_device = core_.observers && receive.buffer.is_on_device();
  if (goes_whole(receive.buffer) && !is_checked_on_device) whole_.wrap(receive);
  core_.observers.tell(&Observer::on_receive, receive);
}

void Engine::start(Send& send) {
  send.done = send.cancelled = send.has_failed = send.is_over_budget = false;
  if (needs_preparing(send) && !prepare(send)) [[unlikely]]
    return send.complete();
  Peer& peer = peer_of(send.selector.peer);
  if (peer.is_self()) return send_to_self(peer, send);

  // An advert or a credit that has arrived may change the choice of protocol.
  const std::size_t size = send.buffer.size();
  if (peer.adverts.is_worth_one(size) || !peer.connection.credit.covers(charge_for(size)))
    core_.worker.poll(*peer.transport);
  peer.queue.push(send);
  peer.advance();
}

void Engine::start(Receive& receive, Arrival& set_aside) {
  receive.done = receive.cancelled = receive.has_failed = false;
  if (needs_preparing(receive)) {
    prepare(receive);
    receive.checksum = set_aside.checksum;
  }
  receive.message = set_aside.message;
  Peer& peer = peer_of(set_aside.selector.peer);
  if (set_aside.offer) {
    accept_offer(*set_aside.offer, receive);
  } else if (set_aside.own_send) {
    receive_from_self(peer, receive, *set_aside.own_send, Protocol::sender);
  } else {
    peer.eager.receive_unexpected(receive, set_aside);
  }
  core_.arrivals.destroy(set_aside);
}

void Engine::cancel(Send& send) {
  if (send.done) return;
  Peer& peer = peer_of(send.selector.peer);
  if (peer.is_self()) return cancel_send_to_self(peer, send);
  if (SendQueue::holds(send)) return peer.queue.cancel(send);
  if (send.outbound) send.outbound->cancel();
}

void Engine::cancel(Receive& receive) {
  if (!Matcher::is_posted(receive)) return;
  receive.advert ? receive.advert->peer.adverts.revoke(receive) : withdraw_receive(core_, receive);
}

void Engine::on_packet(PeerId from, Kind kind, PacketBytes bytes) {
  Peer& peer = peer_of(from);
  if (kind != Kind::eager) [[unlikely]]
    return dispatch(peer, kind, bytes);
  const auto envelope = read_header<Envelope>(bytes);
  peer.eager.on_message(envelope, bytes.subspan(sizeof envelope));
}

bool Engine::can_wait_for(PeerId from) {
  const Peer& peer = peer_of(from);
  // A rendezvous may be waiting for a packet behind this one.
  return waits_in_lockstep_ > 0 && peer.posted.empty() && core_.posted_for_any_peer.empty() && !peer.eager.receive() &&
         core_.inbounds.size() == 0 && core_.outbounds.size() == 0;
}

void Engine::for_each_pending(const std::function<void(const Operation&, Side)>& visit) const {
  core_.outbounds.for_each([&](const Outbound& outbound) {
    if (outbound.send && !SendQueue::holds(*outbound.send)) visit(*outbound.send, Side::sender);
  });
  core_.inbounds.for_each([&](const Inbound& inbound) {
    if (inbound.is_matched()) visit(*inbound.receive, Side::receiver);
  });
  for (const Arrival& arrival : core_.matcher.arrivals()) {
    if (arrival.own_send) visit(*arrival.own_send, Side::sender);
  }
  for (const Receive& receive : core_.posted_for_any_peer) visit(receive, Side::receiver);
  for (const auto& peer : peers_) {
    if (!peer) continue;
    for (const Send& send : peer->queue.sends()) visit(send, Side::sender);
    for (const Receive& receive : peer->posted) visit(receive, Side::receiver);
    if (peer->eager.receive()) visit(*peer->eager.receive(), Side::receiver);
  }
}

}  // namespace verbatim::protocols
