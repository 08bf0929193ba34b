// The eager protocol: the data travels with the envelope, and in further packets if one is too small.
#include <algorithm>
#include <utility>

#include "protocols/engine.hpp"

namespace verbatim::protocols {
namespace {

/// Drops what lies past the end of the buffer. The receive reports the truncation.
void store(const Buffer& buffer, std::size_t at, std::span<const std::byte> data) {
  if (at < buffer.size()) buffer.unpack(at, data.first(std::min(data.size(), buffer.size() - at)));
}

Scheme scheme_of(const Send& send) {
  if (send.whole) return Scheme::whole;
  return send.buffer.is_contiguous() ? Scheme::none : Scheme::pipeline;
}

}  // namespace

bool Engine::start_eager(Peer& peer, Send& send) {
  const std::size_t size = send.buffer.size();
  const std::size_t length = std::min(size, fragment_size(peer.costs(), size));
  const bool is_short = length == size && !send.synchronous;
  const std::size_t header_size = is_short ? sizeof(Envelope) : sizeof(EagerStartPacket);
  std::byte* space = peer.transport->reserve_packet(peer.id, header_size + length);
  if (!space) return false;

  const Id acknowledge = send.synchronous ? make_outbound(peer, send, Protocol::eager).id : Id::none;
  const EagerStartPacket header{
      {is_short ? Kind::eager : Kind::eager_start, send.selector.context, send.selector.tag, send.source_rank},
      size,
      acknowledge};
  std::memcpy(space, &header, header_size);
  send.buffer.pack(0, {space + header_size, length});
  peer.transport->send_packet(peer.id, header_size + length, Ordering::among_packets);

  peer.credit -= charge_for(size);
  peer.book.record(send.selector.context, send.selector.tag);
  peer.route->statistics.count(Protocol::eager, scheme_of(send), size);
  peer.eager_out = {.size = size, .at = length};
  return continue_eager(peer, send);
}

bool Engine::continue_eager(Peer& peer, Send& send) {
  EagerProgress& progress = peer.eager_out;
  while (progress.is_under_way()) {
    const std::size_t length = std::min(progress.size - progress.at, fragment_size(peer.costs(), progress.size));
    std::byte* space = peer.transport->reserve_packet(peer.id, sizeof(DataPacket) + length);
    if (!space) return false;
    new (space) DataPacket{.offset = progress.at, .length = length};
    send.buffer.pack(progress.at, {space + sizeof(DataPacket), length});
    peer.transport->send_packet(peer.id, sizeof(DataPacket) + length, Ordering::among_packets);
    progress.at += length;
    something_happened_ = true;
  }
  send.done = !send.synchronous;
  return true;
}

void Engine::on_eager(Peer& peer, const Envelope& envelope, std::span<const std::byte> data) {
  if (Receive* receive = match(peer, envelope)) {
    if (receive->advert) [[unlikely]]
      waste_advert(peer, *receive);
    receive->message = {envelope.source_rank, envelope.tag, data.size()};
    store(receive->buffer, 0, data);
    return finish_eager(peer, *receive, Id::none);
  }
  Arrival& arrival = keep_unexpected(peer, envelope, data.size());
  arrival.data = blocks_.take(data.size());
  std::ranges::copy(data, arrival.data.get());
}

void Engine::on_eager_start(Peer& peer, const EagerStartPacket& packet, std::span<const std::byte> data) {
  expect(!peer.eager_in.is_under_way(), "an eager message began inside another");
  expect(packet.size <= options_.unexpected_share, "an eager message is past the budget");
  peer.eager_in = {.size = packet.size, .acknowledge = packet.acknowledge};
  if (Receive* receive = match(peer, packet.envelope)) {
    if (receive->advert) waste_advert(peer, *receive);
    receive->message = {packet.envelope.source_rank, packet.envelope.tag, packet.size};
    peer.eager_receive = receive;
    ++unfinished_matches_;
  } else {
    peer.eager_arrival = &keep_unexpected(peer, packet.envelope, packet.size);
    peer.eager_arrival->data = blocks_.take(packet.size);
    peer.eager_arrival->acknowledge = packet.acknowledge;
  }
  on_eager_data(peer, data);
}

void Engine::on_eager_data(Peer& peer, std::span<const std::byte> data) {
  EagerProgress& progress = peer.eager_in;
  expect((peer.eager_receive || peer.eager_arrival) && data.size() <= progress.size - progress.at,
         "data came past the end of an eager message");
  if (peer.eager_receive) {
    store(peer.eager_receive->buffer, progress.at, data);
  } else {
    std::ranges::copy(data, peer.eager_arrival->data.get() + progress.at);
  }
  progress.at += data.size();
  if (progress.is_under_way()) return;

  peer.eager_arrival = nullptr;
  if (Receive* receive = std::exchange(peer.eager_receive, nullptr)) {
    --unfinished_matches_;
    finish_eager(peer, *receive, progress.acknowledge);
  }
}

void Engine::receive_unexpected_eager(Peer& peer, Receive& receive, Arrival& arrival) {
  const bool is_partial = peer.eager_arrival == &arrival;
  store(receive.buffer, 0, {arrival.data.get(), is_partial ? peer.eager_in.at : arrival.message.size});
  blocks_.give_back(std::move(arrival.data), arrival.message.size);
  if (!is_partial) return finish_eager(peer, receive, arrival.acknowledge);
  peer.eager_arrival = nullptr;
  peer.eager_receive = &receive;
  ++unfinished_matches_;
}

void Engine::finish_eager(Peer& peer, Receive& receive, Id acknowledge) {
  if (receive.whole) [[unlikely]]
    unpack_whole_copy(receive);
  repay_credit(peer, receive.message.size);
  if (acknowledge == Id::none) {
    receive.done = true;
  } else {
    send_control(peer, DonePacket{.send = acknowledge});
    complete_after_backlog(peer, receive);
  }
}

}  // namespace verbatim::protocols
