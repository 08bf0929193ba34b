// Reads and writes. The lists of ranges on the two sides make the schemes: a list at the writer is "gather", one at the
// reader is "scatter", and one at the passive side is "direct".
#include <algorithm>
#include <utility>

#include "protocols/engine.hpp"

namespace verbatim::protocols {

/// Posts the bytes from `next` to `limit`. Returns false if some must wait.
bool Engine::move_one_sidedly(Rendezvous& rendezvous) {
  Peer& peer = *rendezvous.peer;
  const Costs& costs = peer.costs();
  while (rendezvous.next < rendezvous.limit) {
    std::size_t length = std::min(rendezvous.limit - rendezvous.next, costs.max_transfer);
    if (rendezvous.remote.is_ring) {
      const std::size_t ring_size = rendezvous.remote.buffer.size();
      length = std::min({length, costs.segment, ring_size - rendezvous.next % ring_size});
    }
    StagingLease staging;
    if (rendezvous.plan.mover_packs) {
      if (rendezvous.staged_pieces == pipeline_depth) return false;
      length = std::min(length, costs.segment);
      staging = StagingLease(*peer.transport, peer.transport->acquire_staging(peer.id, length));
      // With none of our own to wait for, staging memory may never come free. Small blocks can be listed too.
      if (!staging && rendezvous.staged_pieces > 0) return false;
    }
    const std::size_t accepted = post_piece(rendezvous, length, std::move(staging));
    if (accepted == 0) return false;
    rendezvous.next += accepted;
    if (rendezvous.side == Side::receiver) {
      static_cast<Inbound&>(rendezvous).sender_awaits_done = true;
    } else {
      auto& outbound = static_cast<Outbound&>(rendezvous);
      outbound.unannounced += accepted;
      if (outbound.remote.is_ring) announce_writes(outbound);
    }
    something_happened_ = true;
  }
  return true;
}

/// Returns how many bytes the transport accepted.
std::size_t Engine::post_piece(Rendezvous& rendezvous, std::size_t length, StagingLease staging) {
  const Window& window = rendezvous.remote;
  const std::size_t remote_at = window.is_ring ? rendezvous.next % window.buffer.size() : rendezvous.next;
  const Buffer own = staging ? Buffer(staging->data, length) : rendezvous.buffer.slice(rendezvous.next, length);
  // Either list may fill up first, and both must hold the same bytes.
  datatype::RangeCount remote = window.buffer.list_ranges(remote_at, length, remote_ranges_);
  const datatype::RangeCount local = own.list_ranges(0, remote.bytes, local_ranges_);
  if (local.bytes < remote.bytes) remote = window.buffer.list_ranges(remote_at, local.bytes, remote_ranges_);

  Peer& peer = *rendezvous.peer;
  const bool is_write = rendezvous.side == Side::sender;
  if (staging && is_write) pack(operation_of(rendezvous), rendezvous.next, {staging->data, local.bytes}, Via::memory);
  if (is_observed_) tell_transfer(operation_of(rendezvous));
  Piece& piece = pieces_.make();
  const Transfer transfer{.local = std::span(local_ranges_).first(local.ranges),
                          .remote = std::span(remote_ranges_).first(remote.ranges),
                          .key = window.key,
                          .token = static_cast<Token>(piece.id)};
  const std::size_t accepted =
      is_write ? peer.transport->write(peer.id, transfer) : peer.transport->read(peer.id, transfer);
  if (accepted == 0) {
    pieces_.destroy(piece);
    return 0;
  }
  piece.owner = &rendezvous;
  piece.chunk = {rendezvous.next, accepted};
  rendezvous.staged_pieces += static_cast<bool>(staging);
  piece.staging = std::move(staging);
  rendezvous.pieces.push_back(piece);
  return accepted;
}

bool Engine::is_split(const Rendezvous& rendezvous) {
  const auto suits = [](const Shape& shape) { return shape.contiguous && shape.reachable && !shape.has_sink; };
  return rendezvous.size >= rendezvous.peer->costs().split_from && rendezvous.claim.is_shared() &&
         suits(rendezvous.shape) && suits(rendezvous.remote.shape);
}

/// Claims the next chunk to move alone, because the other side is away or the message is split. Returns false if there
/// is none, or no way to.
bool Engine::take_over(Rendezvous& rendezvous) {
  if (!rendezvous.claim.is_shared() || !rendezvous.remote.shape.reachable) return false;
  const Costs& costs = rendezvous.peer->costs();
  const bool is_sender = rendezvous.side == Side::sender;
  const Shape& sender = is_sender ? rendezvous.shape : rendezvous.remote.shape;
  const Shape& receiver = is_sender ? rendezvous.remote.shape : rendezvous.shape;
  const Plan alone = plan_alone(sender, receiver, rendezvous.side, costs, preferences());

  // No more than can be posted at once, since this rank may leave MPI before its next turn.
  std::size_t most = alone.mover_packs ? costs.segment : costs.max_transfer;
  if (is_split(rendezvous)) most = std::min(most, (rendezvous.size + 1) / 2);
  const Chunk chunk = rendezvous.claim.take(most, rendezvous.size);
  if (chunk.length == 0) return false;
  rendezvous.next = chunk.offset;
  rendezvous.limit = chunk.offset + chunk.length;
  rendezvous.plan.mover_packs = alone.mover_packs;
  rendezvous.plan.scheme = alone.scheme;
  return true;
}

void Engine::announce_writes(Outbound& outbound) {
  if (outbound.unannounced == 0) return;
  send_control(*outbound.peer, MovedPacket{.id = outbound.partner, .length = std::exchange(outbound.unannounced, 0)},
               Ordering::after_writes);
}

void Engine::on_transfer_done(Token token) {
  Piece& finished = *pieces_.find(static_cast<Id>(token));
  finished.done = true;
  Rendezvous& rendezvous = *finished.owner;
  if (is_observed_) tell_transfer(operation_of(rendezvous));

  // Pieces retire in order, so that a ring is freed from its oldest byte.
  std::size_t retired = 0;
  while (!rendezvous.pieces.empty() && rendezvous.pieces.front().done) {
    Piece& piece = rendezvous.pieces.front();
    if (piece.staging && rendezvous.side == Side::receiver) {
      unpack(operation_of(rendezvous), piece.chunk.offset, {piece.staging->data, piece.chunk.length}, Via::memory);
    }
    rendezvous.staged_pieces -= static_cast<bool>(piece.staging);
    retired += piece.chunk.length;
    rendezvous.pieces.remove(piece);
    pieces_.destroy(piece);
  }
  if (retired == 0) return;

  if (rendezvous.side == Side::sender) {
    rendezvous.settled += retired;
    return finish_if_settled(static_cast<Outbound&>(rendezvous));
  }
  if (rendezvous.remote.is_ring && rendezvous.limit < rendezvous.size) {
    send_control(*rendezvous.peer, MovedPacket{.to_sender = 1, .id = rendezvous.partner, .length = retired});
  }
  settle(static_cast<Inbound&>(rendezvous), retired);
}

}  // namespace verbatim::protocols
