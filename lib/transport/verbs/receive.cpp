// Receiving packets, from the shared queue and from the rings of busy peers.
#include <cstring>

#include "lib/transport/verbs/transport.hpp"

namespace verbatim::transport::verbs {
namespace {

/// A peer is busy once this many small packets have come from it with no sleep of ours between them.
constexpr std::uint32_t busy_packets = 16;

Trailer& next_ring_trailer(const Connection& connection) {
  const std::size_t slot = connection.feedback.ring_consumed % ring_slots;
  return reinterpret_cast<Trailer*>(connection.ring->data() + (slot + 1) * ring_slot_size)[-1];
}

void accept(Connection& connection, const Trailer& trailer) {
  const Feedback feedback = trailer.feedback;
  const bool has_ring = feedback.ring_open != 0 && connection.peer_ring.address != 0;
  // After a recall, more may have been sent than the limit allows.
  const bool has_credit = static_cast<std::int8_t>(feedback.queue_limit - connection.queue_sent) > 0;
  connection.queue_limit = has_credit && connection.takes_work() ? feedback.queue_limit : connection.queue_sent;
  connection.ring_limit = has_ring ? feedback.ring_consumed + ring_slots : connection.ring_sent;
  ++connection.next_to_deliver;
}

/// Credits ride on packets that go the other way. Only when half are waiting do they get one of their own.
bool are_credits_overdue(std::uint8_t count, std::uint8_t reported, std::size_t credits) {
  return static_cast<std::uint8_t>(count - reported) >= credits / 2;
}

}  // namespace

void VerbsTransport::receive_from_queue(const ibv_wc& completion, protocols::Events& events) {
  const std::uint32_t rank = completion.imm_data;
  const auto reject = [&] { fail(completion.qp_num, "a malformed packet arrived; is the peer's library the same?"); };
  if (rank >= peers_.size() || completion.byte_len < sizeof(Trailer) || completion.byte_len % 8 != 0) reject();
  if (peers_[rank]->queue_pair == nullptr) [[unlikely]] {
    connector_.note_packet_from(static_cast<int>(rank));
    take_news();
    if (peers_[rank]->queue_pair == nullptr) reject();
  }
  Connection& connection = *peers_[rank];
  const auto* packet = reinterpret_cast<const std::byte*>(completion.wr_id);
  const Trailer& trailer = reinterpret_cast<const Trailer*>(packet + completion.byte_len)[-1];

  // A completion does prove that earlier writes have landed, so any packets before this one are in the ring.
  if (trailer.sequence != connection.next_to_deliver && connection.ring) receive_from_ring(connection, events);
  if (trailer.sequence != connection.next_to_deliver || wire_size(trailer.payload_size) != completion.byte_len)
    reject();

  if (trailer.feedback.kind == PacketKind::control) {
    if (trailer.payload_size != sizeof(Control)) reject();
    receive_control(connection, packet);
    accept(connection, trailer);
  } else {
    accept(connection, trailer);
    ++connection.feedback.queue_limit;
    ++connection.grant.packets;
    ++counters_.queue_packets;
    events.on_packet(connection.peer, {packet, trailer.payload_size});
    if (are_credits_overdue(connection.feedback.queue_limit, connection.feedback_sent.queue_limit,
                            connection.grant.credits)) {
      return_credits(connection);
    }
    if (connection.feedback.ring_open == 0 && completion.byte_len <= ring_slot_size) count_small_packet(connection);
  }
  receives_.recycle(completion.wr_id);
}

void VerbsTransport::receive_control(Connection& connection, const std::byte* packet) {
  Control control;
  std::memcpy(&control, packet, sizeof control);
  connection.peer_ring = control.ring;
  if (control.acknowledges_recall) credits_.end_recall(connection);
  if (control.recalls) {
    connection.next_control.acknowledges_recall = 1;
    owe_control(connection);
  }
  if (control.closes) {
    connection.has_peer_closed = true;
    begin_closing(connection);
  }
}

void VerbsTransport::return_credits(Connection& connection) {
  owe_control(connection);
  Connection* donor = credits_.grow(connection, open_);
  if (donor == nullptr) return;
  donor->next_control.recalls = 1;
  owe_control(*donor);
  // An idle peer may be computing, and its credits come back only when it answers.
  interrupt(donor->peer);
}

bool VerbsTransport::is_ring_ready(const Connection& connection) {
  Trailer& trailer = next_ring_trailer(connection);
  return std::atomic_ref(trailer.feedback.kind).load(std::memory_order_acquire) != PacketKind::none &&
         trailer.sequence == connection.next_to_deliver;
}

bool VerbsTransport::receive_from_ring(Connection& connection, protocols::Events& events) {
  std::size_t count = 0;
  for (; count < ring_slots && is_ring_ready(connection); ++count) {
    Trailer& trailer = next_ring_trailer(connection);
    const std::size_t length = wire_size(trailer.payload_size);
    if (length > ring_slot_size) fail(connection.queue_pair->qp_num, "a malformed packet arrived in the ring");
    accept(connection, trailer);
    events.on_packet(connection.peer,
                     {reinterpret_cast<const std::byte*>(&trailer + 1) - length, trailer.payload_size});
    trailer.feedback.kind = PacketKind::none;
    ++connection.feedback.ring_consumed;
  }
  if (count == 0) return false;
  counters_.ring_packets += count;
  if (are_credits_overdue(connection.feedback.ring_consumed, connection.feedback_sent.ring_consumed, ring_slots)) {
    owe_control(connection);
  }
  return true;
}

void VerbsTransport::count_small_packet(Connection& connection) {
  if (std::exchange(connection.small_packets_since, sleeps_) != sleeps_) connection.small_packets = 0;
  if (++connection.small_packets != busy_packets) return;
  if (!connection.ring) {
    if (!may_add_rings_) return;
    // Without this promise, a packet's last byte could land before the rest.
    may_add_rings_ = ibv_query_qp_data_in_order(connection.queue_pair, IBV_WR_RDMA_WRITE, 0) == 1;
    if (!may_add_rings_) return;
    connection.ring =
        device_.try_allocate(ring_slots * ring_slot_size, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
    if (!connection.ring) return;
    with_rings_.push_back(&connection);
    may_add_rings_ = std::ssize(with_rings_) < device_.settings().ring_peers;
  }
  connection.feedback.ring_open = 1;
  owe_control(connection);
}

}  // namespace verbatim::transport::verbs
