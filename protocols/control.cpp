// Control packets, which wait in order behind a full transport, and the credits that bound unexpected messages.
#include <algorithm>
#include <utility>

#include "protocols/engine.hpp"

namespace verbatim::protocols {
namespace {

bool try_send(Peer& peer, std::span<const std::byte> header, std::span<const std::byte> body, Ordering ordering) {
  const std::size_t size = header.size() + body.size();
  std::byte* space = peer.transport->reserve_packet(peer.id, size);
  if (!space) return false;
  std::ranges::copy(body, std::ranges::copy(header, space).out);
  peer.transport->send_packet(peer.id, size, ordering);
  return true;
}

}  // namespace

void Engine::send_control(Peer& peer, std::span<const std::byte> header, std::span<const std::byte> body,
                          Ordering ordering) {
  peer.route->statistics.count_control(read_header<Kind>(header));
  if (peer.backlog.empty() && try_send(peer, header, body, ordering)) return;
  Deferred& deferred = peer.backlog.emplace_back();
  deferred.packet.assign(header.begin(), header.end());
  deferred.packet.insert(deferred.packet.end(), body.begin(), body.end());
  deferred.ordering = ordering;
  mark_busy(peer);
}

/// A program may never call MPI again once its operation is done, so the packets that the peer needs must leave first.
void Engine::complete_after_backlog(Peer& peer, Operation& operation) {
  if (peer.backlog.empty()) {
    operation.done = true;
  } else {
    peer.backlog.emplace_back().completes = &operation;
  }
}

void Engine::flush_backlog(Peer& peer) {
  for (; !peer.backlog.empty(); peer.backlog.pop_front()) {
    const Deferred& deferred = peer.backlog.front();
    if (deferred.completes) {
      deferred.completes->done = true;
    } else if (!try_send(peer, deferred.packet, {}, deferred.ordering)) {
      return;
    }
    something_happened_ = true;
  }
}

void Engine::repay_credit(Peer& peer, std::size_t size) {
  peer.credit_owed += charge_for(size);
  if (static_cast<std::size_t>(peer.credit_owed) < options_.unexpected_share / 4) return;
  const std::int64_t owed = std::exchange(peer.credit_owed, 0);
  if (peer.is_self()) {
    peer.credit += owed;
  } else {
    send_control(peer, CreditPacket{.bytes = static_cast<std::uint64_t>(owed)});
  }
}

void Engine::on_credit(Peer& peer, const CreditPacket& packet) {
  expect(packet.bytes <= options_.unexpected_share - static_cast<std::size_t>(peer.credit),
         "more credit came back than was spent");
  peer.credit += static_cast<std::int64_t>(packet.bytes);
}

}  // namespace verbatim::protocols
