#include "protocols/tagged/rendezvous.hpp"

#include <algorithm>

#include "protocols/tagged/peer.hpp"

namespace verbatim::protocols {

Rendezvous::Rendezvous(Peer& other, Side side)
    : Mover(other.core.transfers.mover_memory(), other.connection, side == Side::sender ? Access::write : Access::read),
      peer(other),
      side_(side) {}

bool Rendezvous::is_split() const {
  const auto suits = [](const Shape& shape) { return shape.contiguous && shape.reachable && !shape.has_sink; };
  return size >= peer.costs().split_from && claim.is_shared() && suits(local.shape) && suits(remote.shape);
}

bool Rendezvous::take_over() {
  if (!claim.is_shared() || !remote.shape.reachable) return false;
  const Costs& costs = peer.costs();
  const Shape& sender = side_ == Side::sender ? local.shape : remote.shape;
  const Shape& receiver = side_ == Side::sender ? remote.shape : local.shape;
  const Plan alone = plan_alone(sender, receiver, side_, costs, peer.core.forced_scheme());

  // No more than can be posted at once, since this rank may leave MPI before its next turn.
  std::size_t most = alone.mover_packs ? costs.segment : costs.max_transfer;
  if (is_split()) most = std::min(most, (size + 1) / 2);
  const Chunk chunk = claim.take(most, size);
  if (chunk.length == 0) return false;
  assign(chunk, alone.mover_packs);
  plan.scheme = alone.scheme;
  return true;
}

void Rendezvous::send_grant(std::size_t length) {
  ring.grant(length);
  peer.send_control(GrantPacket{.to_sender = side_ == Side::receiver,
                                .id = partner,
                                .limit = ring.granted(),
                                .ring_address = ring.range().address,
                                .ring_size = ring.range().length,
                                .key = ring.key()});
}

void Rendezvous::use_grant(const GrantPacket& packet) {
  expect(plan.path == (side_ == Side::sender ? Path::write_to_staging : Path::read_from_staging) &&
             packet.ring_size > 0 && packet.limit > limit() && packet.limit <= size,
         "staging memory was granted for no such message");
  remote.buffer = Buffer(packet.ring_address, nullptr, 0, packet.ring_size);
  remote.key = packet.key;
  remote.is_ring = true;
  extend_to(packet.limit);
}

}  // namespace verbatim::protocols
