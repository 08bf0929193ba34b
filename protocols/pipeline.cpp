// The pipeline scheme: the sender packs straight into packets and the receiver unpacks straight from them, so packing,
// the wire and unpacking overlap. Contiguous data takes this path too where copying is cheaper than reads and writes.
#include <algorithm>
#include <bit>

#include "protocols/engine.hpp"

namespace verbatim::protocols {

std::size_t Engine::fragment_size(const Costs& costs, std::size_t message_size) {
  // Whole cache lines keep every fragment as well aligned as the first.
  const std::size_t most = (costs.max_packet - sizeof(DataPacket)) / 64 * 64;
  if (costs.min_fragment == 0) return most;
  // Nothing overlaps the first fragment's packing, and each fragment has a fixed cost. The best size lies near the
  // geometric mean of the smallest and the whole.
  const std::size_t balanced = costs.min_fragment << std::bit_width(message_size / costs.min_fragment / 2) / 2;
  return std::min(balanced, most);
}

/// Sends what no one has claimed yet. Returns false if there was no room for all of it.
bool Engine::stream(Outbound& outbound) {
  Peer& peer = *outbound.peer;
  const std::size_t fragment = fragment_size(peer.costs(), outbound.size);
  // The first is short, to show a receiver that this rank is at work before it goes on alone.
  const std::size_t first = outbound.claim.is_shared() ? fragment_size(peer.costs(), outbound.size / 16) : fragment;
  while (const std::size_t most = std::min(outbound.settled ? fragment : first, outbound.claim.left(outbound.size))) {
    // The envelope may be in the backlog.
    if (!peer.backlog.empty()) return false;
    std::byte* space = peer.transport->reserve_packet(peer.id, sizeof(DataPacket) + most);
    if (!space) return false;
    // Claiming only what there is room for means that this rank never leaves MPI owing bytes.
    const Chunk chunk = outbound.claim.take(most, outbound.size);
    new (space) DataPacket{.receive = outbound.partner, .offset = chunk.offset, .length = chunk.length};
    pack(*outbound.send, chunk.offset, {space + sizeof(DataPacket), chunk.length}, Via::packet);
    peer.transport->send_packet(peer.id, sizeof(DataPacket) + most, Ordering::among_packets);
    outbound.settled += chunk.length;
    peer.waiting_for_room.restart();
    something_happened_ = true;
  }
  return true;
}

void Engine::on_data(Peer& peer, const DataPacket& packet, std::span<const std::byte> data) {
  expect(packet.length <= data.size(), "a packet is shorter than its data");
  // The receiver took the last chunk after the sender had reserved a packet for it.
  if (packet.length == 0) return;
  data = data.first(packet.length);
  peer.waiting_for_data.restart();
  if (packet.receive == Id::none) return on_eager_data(peer, data);

  Inbound* inbound = find_inbound(peer, packet.receive);
  expect(inbound && inbound->is_matched && packet.offset <= inbound->size &&
             packet.length <= inbound->size - packet.offset,
         "data came for no receive, or past its end");
  store(*inbound->receive, packet.offset, data, Via::packet);
  settle(*inbound, data.size());
}

}  // namespace verbatim::protocols
