// The eager protocol: the data travels with the envelope, and in further packets if one is too small.
#include <algorithm>
#include <utility>

#include "protocols/engine.hpp"

namespace verbatim::protocols {
namespace {

Scheme scheme_of(const Send& send) {
  if (send.whole) return Scheme::whole;
  return send.buffer.is_contiguous() ? Scheme::none : Scheme::pipeline;
}

}  // namespace

bool Engine::start_eager(Peer& peer, Send& send) {
  const std::size_t size = send.buffer.size();
  const std::size_t length = std::min(size, fragment_size(peer.costs(), size));
  const bool is_short = length == size && !send.synchronous && !is_observed_;
  const std::size_t header_size = is_short ? sizeof(Envelope) : sizeof(EagerStartPacket);
  std::byte* space = peer.transport->reserve_packet(peer.id, header_size + length);
  if (!space) return false;

  Id acknowledge = Id::none;
  if (send.synchronous) {
    Outbound& outbound = make_outbound(peer, send, Protocol::eager);
    outbound.plan.scheme = scheme_of(send);
    acknowledge = outbound.id;
  }
  const EagerStartPacket header{
      {is_short ? Kind::eager : Kind::eager_start, send.selector.context, send.selector.tag, send.source_rank},
      size,
      acknowledge};
  std::memcpy(space, &header, header_size);
  pack(send, 0, {space + header_size, length}, Via::packet);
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
    pack(send, progress.at, {space + sizeof(DataPacket), length}, Via::packet);
    peer.transport->send_packet(peer.id, sizeof(DataPacket) + length, Ordering::among_packets);
    progress.at += length;
    something_happened_ = true;
  }
  if (is_observed_ && !send.synchronous) tell_sent(peer, send, Protocol::eager, scheme_of(send));
  send.done = !send.synchronous;
  return true;
}

/// Drops what lies past the end of the buffer. The receive reports the truncation.
void Engine::store(const Receive& receive, std::size_t at, std::span<const std::byte> data, Via via) {
  const std::size_t capacity = receive.buffer.size();
  if (at >= capacity) return;
  data = data.first(std::min(data.size(), capacity - at));
  // Observers expect the whole message in the buffer.
  if (!receive.sink || is_observed_ || !receive.sink->take(at, data)) unpack(receive, at, data, via);
}

void Engine::on_eager(Peer& peer, const Envelope& envelope, std::span<const std::byte> data) {
  if (Receive* receive = match(peer, envelope)) {
    if (receive->advert) [[unlikely]]
      waste_advert(peer, *receive);
    receive->message = {envelope.source_rank, envelope.tag, data.size()};
    // An observed sender makes no such packets, so there is nobody to tell.
    if (receive->buffer.size() > 0)
      receive->buffer.unpack(0, data.first(std::min(data.size(), receive->buffer.size())));
    return finish_eager(peer, *receive, Id::none);
  }
  Arrival& arrival = keep_unexpected(peer, envelope, data.size());
  arrival.data = blocks_.take(data.size());
  datatype::copy_bytes(arrival.data.get(), data.data(), data.size());
}

void Engine::on_eager_start(Peer& peer, const EagerStartPacket& packet, std::span<const std::byte> data) {
  expect(!peer.eager_in.is_under_way(), "an eager message began inside another");
  expect(packet.size <= options_.unexpected_share, "an eager message is past the budget");
  peer.eager_in = {.size = packet.size, .acknowledge = packet.acknowledge};
  if (Receive* receive = match(peer, packet.envelope)) {
    if (receive->advert) waste_advert(peer, *receive);
    receive->message = {packet.envelope.source_rank, packet.envelope.tag, packet.size};
    receive->checksum = peer.checksum_in;
    peer.eager_receive = receive;
    ++unfinished_matches_;
  } else {
    peer.eager_arrival = &keep_unexpected(peer, packet.envelope, packet.size);
    peer.eager_arrival->data = blocks_.take(packet.size);
    peer.eager_arrival->checksum = peer.checksum_in;
    peer.eager_arrival->acknowledge = packet.acknowledge;
  }
  on_eager_data(peer, data);
}

void Engine::on_eager_data(Peer& peer, std::span<const std::byte> data) {
  EagerProgress& progress = peer.eager_in;
  expect((peer.eager_receive || peer.eager_arrival) && data.size() <= progress.size - progress.at,
         "data came past the end of an eager message");
  if (peer.eager_receive) {
    store(*peer.eager_receive, progress.at, data, Via::packet);
  } else {
    datatype::copy_bytes(peer.eager_arrival->data.get() + progress.at, data.data(), data.size());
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
  store(receive, 0, {arrival.data.get(), is_partial ? peer.eager_in.at : arrival.message.size}, Via::memory);
  blocks_.give_back(std::move(arrival.data), arrival.message.size);
  if (!is_partial) return finish_eager(peer, receive, arrival.acknowledge);
  peer.eager_arrival = nullptr;
  peer.eager_receive = &receive;
  ++unfinished_matches_;
}

void Engine::finish_eager(Peer& peer, Receive& receive, Id acknowledge) {
  if (has_extra_steps_) [[unlikely]]
    conclude(receive);
  repay_credit(peer, receive.message.size);
  if (acknowledge == Id::none) {
    receive.done = true;
  } else {
    send_control(peer, DonePacket{.send = acknowledge});
    complete_after_backlog(peer, receive);
  }
}

}  // namespace verbatim::protocols
