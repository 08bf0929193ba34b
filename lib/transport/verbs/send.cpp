// Sending packets. The usual small one goes inline and unsignalled, from a request that is kept ready.
#include <cstring>

#include "lib/transport/verbs/transport.hpp"

namespace verbatim::transport::verbs {
namespace {

using protocols::Ordering;

/// Ends the packet with its trailer, and returns its size on the wire.
inline std::uint32_t seal(Connection& connection, std::byte* packet, std::size_t size) {
  const auto length = static_cast<std::uint32_t>(wire_size(size));
  auto& trailer = *reinterpret_cast<Trailer*>(packet + length - sizeof(Trailer));
  const Feedback feedback = connection.feedback;
  trailer.payload_size = static_cast<std::uint16_t>(size);
  trailer.sequence = connection.next_to_send++;
  trailer.feedback = connection.feedback_sent = feedback;
  return length;
}

/// Aims the request at the peer's ring if it can, else at its receive queue, and spends a credit. Seeing a packet in
/// a ring does not prove that earlier writes have landed, so one that announces them takes the queue.
inline void route(Connection& connection, ibv_send_wr& request, std::uint32_t length, bool may_use_ring) {
  if (may_use_ring && connection.ring_sent != connection.ring_limit) {
    const std::size_t slot = connection.ring_sent++ % ring_slots;
    request.opcode = IBV_WR_RDMA_WRITE;
    request.wr.rdma.remote_addr = connection.peer_ring.address + (slot + 1) * ring_slot_size - length;
    request.wr.rdma.rkey = static_cast<std::uint32_t>(connection.peer_ring.key);
  } else {
    ++connection.queue_sent;
    request.opcode = IBV_WR_SEND_WITH_IMM;
  }
}

}  // namespace

// Whether the ring may be used is not known yet, so every reservation needs credit for the queue.
std::byte* VerbsTransport::reserve_packet(PeerId to, std::size_t size) {
  const Connection& connection = *peers_[index_of(to)];
  if (connection.queue_sent == connection.queue_limit) [[unlikely]] {
    connection_to(to);
    return nullptr;
  }
  if (size < inline_bound_ && connection.send_queue.may_skip_signal()) [[likely]]
    return inline_packet_.data();
  return reserve_slowly(*peers_[index_of(to)], size);
}

void VerbsTransport::send_packet(PeerId to, std::size_t size, Ordering ordering) {
  Connection& connection = *peers_[index_of(to)];
  if (is_slow_) [[unlikely]]
    return send_slowly(connection, size, ordering, PacketKind::engine);
  const std::uint32_t length = inline_entry_.length = seal(connection, inline_packet_.data(), size);
  route(connection, inline_request_, length, ordering == Ordering::among_packets);
  connection.send_queue.add_unsignalled();
  post(connection, inline_request_);
}

[[gnu::noinline]] std::byte* VerbsTransport::reserve_slowly(Connection& connection, std::size_t size) {
  if (!can_post(connection)) return nullptr;
  reserved_buffer_ = size < inline_bound_ ? nullptr : take_send_buffer(connection);
  if (size >= inline_bound_ && reserved_buffer_ == nullptr) return nullptr;
  is_slow_ = true;
  return reserved_buffer_ != nullptr ? reserved_buffer_->data : inline_packet_.data();
}

[[gnu::noinline]] void VerbsTransport::send_slowly(Connection& connection, std::size_t size, Ordering ordering,
                                                   PacketKind kind) {
  is_slow_ = false;
  std::byte* packet = reserved_buffer_ != nullptr ? reserved_buffer_->data : inline_packet_.data();
  ibv_sge entry{address_of(packet), seal(connection, packet, size), send_memory_.region->lkey};
  ibv_send_wr request = inline_request_;
  request.sg_list = &entry;
  if (kind == PacketKind::engine) {
    route(connection, request, entry.length, ordering == Ordering::among_packets && entry.length <= ring_slot_size);
  } else {
    reinterpret_cast<Trailer*>(packet + entry.length)[-1].feedback.kind = kind;
    request.opcode = IBV_WR_SEND_WITH_IMM;
  }

  bool needs_signal = !connection.send_queue.may_skip_signal() || connection.stage == Connection::close_sent;
  if (reserved_buffer_ != nullptr) {
    request.send_flags = 0;
    reserved_buffer_->next = std::exchange(connection.unsignalled_buffers, reserved_buffer_);
    // An unsignalled buffer is stuck until this peer is next sent to, so at most half of them may be.
    needs_signal |= free_buffers_.size() < send_buffers_.size() / 2;
  }
  if (needs_signal) {
    request.send_flags |= IBV_SEND_SIGNALED;
    request.wr_id = sign(connection, 1);
  } else {
    connection.send_queue.add_unsignalled();
  }
  post(connection, request);
}

bool VerbsTransport::is_flushed() {
  bool is_flushed = true;
  for (Connection* open : open_) {
    Connection& connection = *open;
    is_flushed &= connection.send_queue.is_empty();
    if (!connection.send_queue.ends_unsignalled() || !can_post(connection)) continue;
    // A write of no bytes needs no key, and its completion reports on all the requests before it.
    ibv_send_wr request{};
    request.opcode = IBV_WR_RDMA_WRITE;
    request.send_flags = IBV_SEND_SIGNALED;
    request.wr_id = sign(connection, 1);
    post(connection, request);
  }
  return is_flushed;
}

void VerbsTransport::owe_control(Connection& connection) {
  if (connection.stage == Connection::close_sent) return;
  if (!std::exchange(connection.owes_control, true)) owed_controls_.push_back(&connection);
}

bool VerbsTransport::send_owed_controls() {
  const auto send = [&](Connection* connection) {
    std::byte* packet = reserve_slowly(*connection, sizeof(Control));
    if (packet == nullptr) return false;
    Control control = std::exchange(connection->next_control, {});
    if (connection->ring) control.ring = {address_of(connection->ring->data()), connection->ring->region->rkey};
    if (connection->stage == Connection::closing) {
      control.closes = 1;
      connection->stage = Connection::close_sent;
    }
    std::memcpy(packet, &control, sizeof control);
    send_slowly(*connection, sizeof control, Ordering::among_packets, PacketKind::control);
    connection->owes_control = false;
    return true;
  };
  return std::erase_if(owed_controls_, send) > 0;
}

}  // namespace verbatim::transport::verbs
