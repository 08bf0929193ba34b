// Gather and scatter against a side whose blocks are small. That side lends a ring of staging memory, and unpacks each
// segment that the other has written into it, or packs each segment for the other to read.
#include <algorithm>

#include "protocols/engine.hpp"

namespace verbatim::protocols {

bool Engine::open_ring(Rendezvous& rendezvous) {
  Peer& peer = *rendezvous.peer;
  rendezvous.ring_size = std::min(rendezvous.size, pipeline_depth * peer.costs().segment);
  rendezvous.ring = StagingLease(*peer.transport, peer.transport->acquire_staging(peer.id, rendezvous.ring_size));
  return static_cast<bool>(rendezvous.ring);
}

/// Hands the free part of the ring to the other side: empty if that side writes, and packed if it reads.
void Engine::grant(Rendezvous& rendezvous) {
  const bool is_sender = rendezvous.side == Side::sender;
  const std::size_t limit = std::min(rendezvous.size, rendezvous.settled + rendezvous.ring_size);
  while (rendezvous.granted < limit) {
    std::size_t length = limit - rendezvous.granted;
    if (is_sender) {
      const std::size_t at = rendezvous.granted % rendezvous.ring_size;
      length = std::min({length, rendezvous.peer->costs().segment, rendezvous.ring_size - at});
      pack(operation_of(rendezvous), rendezvous.granted, {rendezvous.ring->data + at, length}, Via::memory);
    }
    rendezvous.granted += length;
    send_control(*rendezvous.peer, GrantPacket{.to_sender = !is_sender,
                                               .id = rendezvous.partner,
                                               .limit = rendezvous.granted,
                                               .ring_address = reinterpret_cast<std::uintptr_t>(rendezvous.ring->data),
                                               .ring_size = rendezvous.ring_size,
                                               .key = rendezvous.ring->key});
  }
}

void Engine::on_grant(Peer& peer, const GrantPacket& packet) {
  Rendezvous* rendezvous = packet.to_sender ? static_cast<Rendezvous*>(find_outbound(peer, packet.id))
                                            : static_cast<Rendezvous*>(find_inbound(peer, packet.id));
  expect(rendezvous && rendezvous->plan.path == (packet.to_sender ? Path::write_to_staging : Path::read_from_staging) &&
             packet.ring_size > 0 && packet.limit > rendezvous->limit && packet.limit <= rendezvous->size,
         "staging memory was granted for no such message");
  rendezvous->remote.buffer = Buffer(packet.ring_address, nullptr, 0, packet.ring_size);
  rendezvous->remote.key = packet.key;
  rendezvous->remote.is_ring = true;
  rendezvous->limit = packet.limit;
  if (packet.to_sender) {
    begin_pushing(static_cast<Outbound&>(*rendezvous));
  } else {
    begin_pulling(static_cast<Inbound&>(*rendezvous));
  }
}

/// Unpacks what the sender has written, which never wraps round the ring.
void Engine::drain_ring(Inbound& inbound, std::size_t bytes) {
  const std::size_t at = inbound.settled % inbound.ring_size;
  expect(bytes <= inbound.granted - inbound.settled && bytes <= inbound.ring_size - at,
         "more was written than was granted");
  unpack(*inbound.receive, inbound.settled, {inbound.ring->data + at, bytes}, Via::memory);
  const bool is_last = inbound.settled + bytes == inbound.size;
  settle(inbound, bytes);
  if (!is_last) grant(inbound);
}

}  // namespace verbatim::protocols
