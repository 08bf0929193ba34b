#include "protocols/tagged/inbound.hpp"

#include <algorithm>
#include <utility>

#include "protocols/tagged/peer.hpp"

namespace verbatim::protocols {

void Inbound::attach(Receive& posted) {
  receive = &posted;
  local.open(peer.connection, posted.buffer, peer.core.forced_scheme());
  local.shape.has_sink = posted.sink != nullptr;
}

void Inbound::read_offer(const OfferPacket& packet) {
  partner = packet.send;
  remote = peer.core.transfers.buffers().resolve(peer.id, packet.buffer, packet.size);
  is_hybrid = packet.envelope.kind == Kind::hybrid_offer;
  expect(!is_hybrid || remote.shape.reachable, "a hybrid offer names no copy");
  if (packet.claim_word != no_claim_word) claim.share(peer.claim_word(packet.claim_word), packet.claim_start);
}

void Inbound::bind(Receive& matched) {
  if (!std::exchange(matched.advert, nullptr)) attach(matched);
  size = std::min(matched.message.size, matched.buffer.size());
  local.buffer = matched.buffer.slice(0, size);
  state.enter(ReceiverState::receiving);
  if (!expectation_) expectation_.emplace(peer.connection);
  ++peer.core.unfinished_matches;
}

void Inbound::begin_revoking() {
  state.enter(ReceiverState::revoking);
  expectation_.emplace(peer.connection);
}

void Inbound::read_all() {
  assign({0, size}, plan.mover_packs);
  post();
  begin_pulling();
}

void Inbound::lend_ring() {
  if (const std::size_t room = ring.grantable(settled_, size)) send_grant(room);
}

void Inbound::begin_pulling() {
  const bool may_take_over = claim.is_shared() && remote.shape.reachable;
  if (!has_unposted() && !may_take_over) return;
  if (peer.pulling.empty()) peer.waiting_for_data.restart();
  if (!peer.pulling.is_member(*this)) peer.pulling.push_back(*this);
  peer.schedule();
}

bool Inbound::pull() {
  if (!post()) return false;
  if (claim.is_shared()) {
    const bool was_at_work = settled_ > 0 && state.is(ReceiverState::receiving);
    if (!is_split() && !peer.is_away(peer.waiting_for_data, was_at_work)) return false;
    if (take_over()) {
      post();
      return false;
    }
  }
  peer.pulling.remove(*this);
  return true;
}

void Inbound::on_posted(std::size_t /*bytes*/) {
  if (state.is(ReceiverState::receiving)) state.enter(ReceiverState::reading);
}

void Inbound::on_moved(std::size_t bytes) {
  if (remote.is_ring && limit() < size) peer.send_control(MovedPacket{.to_sender = 1, .id = partner, .length = bytes});
  settle(bytes);
}

void Inbound::on_activity() { peer.core.observers.tell(&Observer::on_transfer, *receive); }

void Inbound::unpack(std::size_t at, std::span<const std::byte> packed) {
  peer.core.observers.unpack(*receive, at, packed, Via::memory, pipeline());
}

void Inbound::copy_mapped(const Buffer& from, const Buffer& to) {
  receive->note_failure_of([&] { datatype::copy(from, to); });
}

void Inbound::on_data(const DataPacket& packet, PacketBytes data) {
  expect(is_matched() && packet.offset <= size && data.size() <= size - packet.offset,
         "data came for no receive, or past its end");
  peer.core.observers.store(*receive, packet.offset, data, Via::packet, pipeline());
  peer.beat();
  settle(data.size());
}

void Inbound::on_written(std::size_t bytes) {
  expect(is_matched(), "data was written for no receive");
  if (!ring.is_open()) return settle(bytes);
  // A write never wraps round the ring.
  const std::span<const std::byte> written = ring.from(settled_);
  expect(bytes <= ring.granted() - settled_ && bytes <= written.size(), "more was written than was granted");
  unpack(settled_, written.first(bytes));
  const bool is_last = settled_ + bytes == size;
  settle(bytes);
  if (!is_last) lend_ring();
}

void Inbound::settle(std::size_t bytes) {
  expect(bytes <= size - settled_, "more data came than a message holds");
  settled_ += bytes;
  if (settled_ < size) return;
  expect(!has_pieces(), "a message ended while it was being read");

  receive->note_failure_of([&] { finish_unpacking(); });
  peer.core.observers.tell(&Observer::on_received, *receive);
  const bool sender_awaits_done = state.is(ReceiverState::reading);
  if (sender_awaits_done) peer.send_control(DonePacket{.scheme = plan.scheme, .send = partner});
  // No program waits for the "done" of a hybrid send.
  sender_awaits_done && !is_hybrid ? peer.connection.complete_after_backlog(*receive) : receive->complete();
  --peer.core.unfinished_matches;
  discard();
}

void Inbound::discard() {
  if (peer.pulling.is_member(*this)) peer.pulling.remove(*this);
  peer.core.pinned_by_adverts -= pinned;
  peer.core.inbounds.destroy(*this);
}

}  // namespace verbatim::protocols
