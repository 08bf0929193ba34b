#include "protocols/tagged/outbound.hpp"

#include <algorithm>
#include <utility>

#include "protocols/tagged/peer.hpp"

namespace verbatim::protocols {

Outbound::Outbound(Peer& to, Send& message, Protocol chosen)
    : Rendezvous(to, Side::sender), send(&message), protocol(chosen), is_packed_whole_(message.is_packed_whole) {
  message.outbound = this;
  local.open(peer.connection, message.buffer, peer.core.forced_scheme());
  expectation_.emplace(peer.connection);
}

Outbound::~Outbound() {
  if (!claim.is_shared()) return;
  claim.close(local.buffer.size());
  peer.route.free_claim_words.push_back(claim_word_);
}

void Outbound::share_claim() {
  std::vector<std::uint32_t>& free_words = peer.route.free_claim_words;
  if (free_words.empty() || local.buffer.size() == 0 || local.buffer.is_on_device()) return;
  claim_word_ = free_words.back();
  free_words.pop_back();
  std::atomic<std::uint64_t>& word = peer.own_claim_words()[claim_word_];
  claim.share(word, word.load(std::memory_order_relaxed));
}

void Outbound::replace_send_by(Lease copy) {
  local.buffer = Buffer(copy.data(), local.buffer.size());
  local.shape = {.mean_block = local.buffer.size(), .contiguous = true, .reachable = true};
  local.lease = std::move(copy);
  send_offer(make_offer(Kind::hybrid_offer));
  peer.tell_sent(*send, protocol, scheme());
  std::exchange(send, nullptr)->outbound = nullptr;
  expectation_.reset();
}

OfferPacket Outbound::make_offer(Kind kind) {
  return {.envelope = {kind, send->selector.context, send->selector.tag, send->source_rank},
          .size = local.buffer.size(),
          .send = id,
          .buffer = peer.core.transfers.buffers().describe(peer.connection, local),
          .claim_start = claim.start(),
          .claim_word = claim_word_,
          .is_over_budget = send->is_over_budget};
}

void Outbound::send_offer(const OfferPacket& packet) {
  peer.book.record(packet.envelope.context, packet.envelope.tag, id);
  peer.send_control(packet, packet.is_written ? Ordering::after_writes : Ordering::among_packets);
  if (state.is(SenderState::starting)) state.enter(SenderState::offered);
}

void Outbound::aim(Id receive, const RemoteBuffer& buffer) {
  state.enter(SenderState::moving);
  partner = receive;
  remote = buffer;
  size = std::min(local.buffer.size(), buffer.buffer.size());
}

bool Outbound::try_map() {
  if (!remote.try_map(local.buffer)) return false;
  plan = plan_mapped(local.buffer, remote.buffer, Side::sender);
  return true;
}

void Outbound::begin_pushing() {
  if (peer.pushing.empty()) peer.waiting_for_room.restart();
  if (!peer.pushing.is_member(*this)) peer.pushing.push_back(*this);
  peer.schedule();
}

bool Outbound::push() {
  if (!post()) return false;
  announce_writes();
  if (plan.path != Path::packets || (is_split() ? claim.left(size) == 0 : stream())) {
    peer.pushing.remove(*this);
    finish_if_settled();
    return true;
  }
  if (!should_write()) return false;
  if (!take_over()) return true;
  if (post()) announce_writes();
  return false;
}

/// The pipeline scheme: it packs straight into packets and the receiver unpacks straight from them, so packing, the
/// wire and unpacking overlap. Contiguous data goes this way too where copying is cheaper than reads and writes.
/// Sends what no one has claimed yet, and returns false if there was no room for all of it.
bool Outbound::stream() {
  const std::size_t fragment = peer.fragment_for(size);
  // The first is short, to show a receiver that this rank is at work before it goes on alone.
  const std::size_t first = claim.is_shared() ? peer.fragment_for(size / 16) : fragment;
  while (const std::size_t most = std::min(settled_ ? fragment : first, claim.left(size))) {
    // The envelope may be in the backlog.
    if (peer.connection.has_backlog()) return false;
    std::byte* space = peer.transport->reserve_packet(peer.id, sizeof(DataPacket) + most);
    if (!space) return false;
    // Claiming only what there is room for means that this rank never leaves MPI owing bytes.
    const Chunk chunk = claim.take(most, size);
    new (space) DataPacket{.receive = partner, .offset = chunk.offset, .length = chunk.length};
    peer.core.observers.pack(*send, chunk.offset, {space + sizeof(DataPacket), chunk.length}, Via::packet, pipeline());
    peer.transport->send_packet(peer.id, sizeof(DataPacket) + most, Ordering::among_packets);
    settled_ += chunk.length;
    peer.beat();
    peer.waiting_for_room.restart();
    peer.core.worker.note_progress();
  }
  return true;
}

/// For a message that is not moving in packets.
bool Outbound::should_write() {
  if (!peer.costs().patience) return false;
  if (is_split()) {
    // A read leaves the data in the cache of the rank that wants it. So reading goes first, on both sides.
    if (!peer.pulling.empty()) return false;
    if (claim.left(size) < size) return true;
  }
  const bool was_at_work = !is_split() && peer.waiting_for_room.was_at_work();
  return peer.is_away(peer.waiting_for_room, was_at_work);
}

void Outbound::announce_writes() {
  if (unannounced_ == 0) return;
  peer.send_control(MovedPacket{.id = partner, .length = std::exchange(unannounced_, 0)}, Ordering::after_writes);
}

void Outbound::on_posted(std::size_t bytes) {
  unannounced_ += bytes;
  if (remote.is_ring) announce_writes();
}

void Outbound::on_moved(std::size_t bytes) {
  settled_ += bytes;
  finish_if_settled();
}

void Outbound::on_activity() { peer.core.observers.tell(&Observer::on_transfer, *send); }

void Outbound::pack(std::size_t at, std::span<std::byte> packed) {
  peer.core.observers.pack(*send, at, packed, Via::memory, pipeline());
}

void Outbound::fill_ring() {
  while (const std::size_t room = ring.grantable(settled_, size)) {
    const std::span<std::byte> space = ring.from(ring.granted());
    const std::size_t length = std::min({room, peer.costs().segment, space.size()});
    pack(ring.granted(), space.first(length));
    send_grant(length);
  }
}

void Outbound::on_read_from_ring(std::size_t bytes) {
  expect(ring.is_open() && bytes <= ring.granted() - settled_, "more was read than was staged");
  settled_ += bytes;
  fill_ring();
}

void Outbound::on_done(const DonePacket& packet) {
  expect(packet.scheme <= Scheme::none, "a message was moved by no known scheme");
  state.enter(SenderState::draining);
  if (packet.scheme != Scheme::none) plan.scheme = packet.scheme;
  finish_if_settled();
}

void Outbound::finish_if_settled() {
  const bool is_acknowledged = state.is(SenderState::draining);
  const bool moved_all = state.is(SenderState::moving) && settled_ == size && unannounced_ == 0;
  if (!(moved_all || is_acknowledged) || has_pieces()) return;

  if (peer.pushing.is_member(*this)) peer.pushing.remove(*this);
  if (protocol != Protocol::eager) peer.route.statistics.count(protocol, scheme(), local.buffer.size());
  peer.core.worker.note_progress();
  Send* finished = send;
  Connection& connection = peer.connection;
  if (finished) peer.tell_sent(*finished, protocol, scheme());
  peer.core.outbounds.destroy(*this);
  if (!finished) return;
  finished->outbound = nullptr;
  is_acknowledged ? finished->complete() : connection.complete_after_backlog(*finished);
}

/// The receiver answers only if the message is still unmatched. Otherwise it completes as usual.
void Outbound::cancel() {
  if (!state.is(SenderState::offered)) return;
  state.enter(SenderState::recalling);
  peer.send_control(
      RecallPacket{.kind = Kind::recall, .context = send->selector.context, .tag = send->selector.tag, .send = id});
  peer.transport->interrupt(peer.id);
}

void Outbound::on_recalled() {
  expect(state.is(SenderState::recalling), "a message was dropped that was not recalled");
  Send& cancelled = *send;
  Core& core = peer.core;
  core.outbounds.destroy(*this);
  cancelled.outbound = nullptr;
  core.finish_cancelled(cancelled);
}

}  // namespace verbatim::protocols
