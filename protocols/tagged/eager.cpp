#include "protocols/tagged/eager.hpp"

#include <algorithm>
#include <utility>

#include "protocols/tagged/peer.hpp"

namespace verbatim::protocols {

namespace {

Scheme scheme_of(const Send& send) {
  if (send.is_packed_whole) return Scheme::whole;
  return send.buffer.is_contiguous() ? Scheme::none : Scheme::pipeline;
}

}  // namespace

bool EagerStreams::start(Send& send) {
  Core& core = peer_.core;
  const std::size_t size = send.buffer.size();
  const std::size_t length = std::min(size, peer_.fragment_for(size));
  const bool is_short = length == size && !send.synchronous && !core.observers;
  const std::size_t header_size = is_short ? sizeof(Envelope) : sizeof(EagerStartPacket);
  std::byte* space = peer_.transport->reserve_packet(peer_.id, header_size + length);
  if (!space) return false;

  if (send.synchronous) core.outbounds.make(peer_, send, Protocol::eager).plan.scheme = scheme_of(send);
  const EagerStartPacket header{
      {is_short ? Kind::eager : Kind::eager_start, send.selector.context, send.selector.tag, send.source_rank},
      size,
      send.outbound ? send.outbound->id : Id::none};
  std::memcpy(space, &header, header_size);
  core.observers.pack(send, 0, {space + header_size, length}, Via::packet);
  peer_.transport->send_packet(peer_.id, header_size + length, Ordering::among_packets);

  peer_.connection.credit.spend(charge_for(size));
  peer_.book.record(send.selector.context, send.selector.tag);
  peer_.route.statistics.count(Protocol::eager, scheme_of(send), size);
  out_ = {.size = size, .at = length};
  is_cancelled_ = false;
  return resume(send);
}

bool EagerStreams::resume(Send& send) {
  while (out_.is_under_way()) {
    const std::size_t length = std::min(out_.size - out_.at, peer_.fragment_for(out_.size));
    std::byte* space = peer_.transport->reserve_packet(peer_.id, sizeof(DataPacket) + length);
    if (!space) return false;
    new (space) DataPacket{.offset = out_.at, .length = length};
    peer_.core.observers.pack(send, out_.at, {space + sizeof(DataPacket), length}, Via::packet);
    peer_.transport->send_packet(peer_.id, sizeof(DataPacket) + length, Ordering::among_packets);
    out_.at += length;
    peer_.core.worker.note_progress();
  }
  if (send.outbound) {
    send.outbound->state.enter(SenderState::offered);
    if (is_cancelled_) send.outbound->cancel();
  } else {
    peer_.tell_sent(send, Protocol::eager, scheme_of(send));
    send.complete();
  }
  return true;
}

void EagerStreams::on_message(const Envelope& envelope, PacketBytes data) {
  if (Receive* receive = peer_.match(envelope)) {
    if (receive->advert) [[unlikely]]
      peer_.adverts.waste(*receive);
    receive->message = {envelope.source_rank, envelope.tag, data.size()};
    // An observed sender makes no such packets, so there is nobody to tell.
    if (const Buffer& buffer = receive->buffer; buffer.size() > 0)
      receive->note_failure_of([&] { buffer.unpack(0, data.first(std::min(data.size(), buffer.size()))); });
    peer_.connection.credit.repay(charge_for(data.size()));
    return receive->complete();
  }
  Arrival& arrival = peer_.keep_unexpected(envelope, data.size());
  arrival.data = peer_.core.blocks.take(data.size());
  datatype::copy_bytes(arrival.data.get(), data.data(), data.size());
}

void EagerStreams::on_start(const EagerStartPacket& packet, PacketBytes data) {
  expect(!in_.is_under_way(), "an eager message began inside another");
  expect(packet.size <= peer_.connection.credit.allowed(), "an eager message is past the budget");
  in_ = {.size = packet.size};
  acknowledge_ = packet.acknowledge;
  if (Receive* receive = peer_.match(packet.envelope)) {
    if (receive->advert) peer_.adverts.waste(*receive);
    peer_.tell_of_message(*receive, packet.envelope, packet.size);
    receive_ = receive;
    ++peer_.core.unfinished_matches;
  } else {
    arrival_ = &peer_.keep_unexpected(packet.envelope, packet.size);
    arrival_->data = peer_.core.blocks.take(packet.size);
    arrival_->send = packet.acknowledge;
  }
  on_data(data);
}

void EagerStreams::on_data(PacketBytes data) {
  expect((receive_ || arrival_) && data.size() <= in_.size - in_.at, "data came past the end of an eager message");
  if (receive_) {
    peer_.core.observers.store(*receive_, in_.at, data, Via::packet);
  } else {
    datatype::copy_bytes(arrival_->data.get() + in_.at, data.data(), data.size());
  }
  in_.at += data.size();
  if (in_.is_under_way()) return;

  arrival_ = nullptr;
  if (Receive* receive = std::exchange(receive_, nullptr)) {
    --peer_.core.unfinished_matches;
    finish(*receive, acknowledge_);
  }
}

void EagerStreams::receive_unexpected(Receive& receive, Arrival& arrival) {
  const bool is_partial = is_filling(arrival);
  peer_.core.observers.store(receive, 0, {arrival.data.get(), is_partial ? in_.at : arrival.message.size}, Via::memory);
  peer_.core.blocks.give_back(std::move(arrival.data), arrival.message.size);
  if (!is_partial) return finish(receive, arrival.send);
  arrival_ = nullptr;
  receive_ = &receive;
  ++peer_.core.unfinished_matches;
}

void EagerStreams::finish(Receive& receive, Id acknowledge) {
  peer_.core.observers.tell(&Observer::on_received, receive);
  peer_.connection.credit.repay(charge_for(receive.message.size));
  if (acknowledge == Id::none) return receive.complete();
  peer_.send_control(DonePacket{.send = acknowledge});
  peer_.connection.complete_after_backlog(receive);
}

}  // namespace verbatim::protocols
