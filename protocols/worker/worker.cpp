#include "protocols/worker/worker.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace verbatim::protocols {

namespace {

Token token_for(Completion& completion) { return Token{reinterpret_cast<std::uintptr_t>(&completion)}; }

}  // namespace

Worker::Worker(Directory& directory, WorkerOptions options) : options_(std::move(options)), directory_(directory) {
  for (Transport* transport : options_.transports) routes_.push_back({transport, transport->costs()});
  routes_.emplace_back();
  handlers_.fill(this);
  relay_.emplace(*this);
}

Worker::~Worker() = default;

Connection& Worker::connection(PeerId peer) {
  if (const auto known = connections_.find(peer); known != connections_.end()) return known->second;
  Transport* transport = peer == directory_.self() ? nullptr : &options_.transport_for(peer);
  Route& route = *std::ranges::find(routes_, transport, &Route::transport);
  return connections_.try_emplace(peer, *this, peer, route, credit_pool_).first->second;
}

void Worker::handle(std::initializer_list<Kind> kinds, Client& client) {
  for (const Kind kind : kinds) handlers_[static_cast<std::size_t>(kind)] = &client;
  clients_.push_back(&client);
}

void Worker::on_packet(PeerId from, std::span<const std::byte> bytes) {
  try {
    const auto kind = read_header<Kind>(bytes);
    expect(static_cast<std::size_t>(kind) < handlers_.size(), "a packet is of no known kind");
    handlers_[static_cast<std::size_t>(kind)]->on_packet(from, kind, bytes);
  } catch (const ProtocolError& error) {
    throw ProtocolError("rank " + std::to_string(index_of(from)) + " broke the protocol: " + error.what() +
                        ". Check that all ranks run the same version of Verbatim, and that none overwrites its memory");
  }
}

/// Takes the kinds that no client has asked for.
void Worker::on_packet(PeerId from, Kind kind, PacketBytes bytes) {
  expect(kind == Kind::credit, "a packet is of no known kind");
  connection(from).credit.on_packet(bytes);
}

bool Worker::is_early(PeerId from) {
  return std::ranges::all_of(clients_, [&](Client* client) { return client->can_wait_for(from); });
}

bool Worker::advance_work(bool polled) {
  something_happened_ = polled;
  List<Work> due;
  due.take_all(work_);
  while (!due.empty()) {
    Work& work = due.front();
    unschedule(work);
    work.advance();
  }
  return something_happened_;
}

Sleep Worker::prepare_for_sleep() {
  Sleep sleep = Sleep::until_woken;
  for (Work& work : work_) sleep = std::min(sleep, work.prepare_for_sleep());
  return sleep;
}

bool Worker::is_quiet() const {
  return work_.empty() && requests_in_flight_ == 0 && relay_->is_idle() &&
         std::ranges::all_of(options_.transports, &Transport::is_flushed);
}

Region Worker::register_memory(Range range, MemoryKind kind, AccessSet access) {
  Region region;
  for (const Route& route : routes_) regions_.add_route(region, route, range, access, kind);
  return region;
}

std::size_t Worker::post(Connection& peer, Access access, const RemoteAccess& remote, Completion& completion) {
  if (remote.key.direct == RegionKey::relayed) return transfer_refused;
  const Transfer transfer{remote.local, remote.remote, remote.key.direct, token_for(completion),
                          remote.device_registration};
  const std::size_t accepted =
      access == Access::write ? peer.transport().write(peer.id, transfer) : peer.transport().read(peer.id, transfer);
  requests_in_flight_ += accepted != 0 && accepted != transfer_refused;
  return accepted;
}

std::size_t Worker::write(Connection& peer, const RemoteAccess& access, Completion& completion) {
  const std::size_t accepted = post(peer, Access::write, access, completion);
  return accepted == transfer_refused ? relay_->write(peer, access, completion) : accepted;
}

std::size_t Worker::read(Connection& peer, const RemoteAccess& access, Completion& completion) {
  const std::size_t accepted = post(peer, Access::read, access, completion);
  return accepted == transfer_refused ? relay_->read(peer, access, completion) : accepted;
}

void Worker::on_transfer_done(Token token) {
  --requests_in_flight_;
  reinterpret_cast<Completion*>(static_cast<std::uintptr_t>(token))->complete();
}

bool Worker::follow(Posted posted, Completion& completion) {
  if (posted == Posted::done) completion.complete();
  requests_in_flight_ += posted == Posted::posted;
  return posted != Posted::retry;
}

void Worker::atomic(PeerId peer, const Atomic& atomic, const RemoteWord& word, std::uint64_t& result,
                    Completion& completion) {
  Connection& to = connection(peer);
  completion.done = false;
  if (!word.region.has_adapter_atomics) return relay_->atomic(to, atomic, word, result, completion);
  to.post_in_order([this, &to, atomic, word, &result, &completion] {
    const Posted posted =
        to.transport().atomic(to.id, atomic, word.address, word.region.key.direct, result, token_for(completion));
    expect(posted != Posted::refused, "a peer's adapter offers atomics that this rank's cannot ask for");
    return follow(posted, completion);
  });
}

void Worker::flush(PeerId peer, Completion& completion) {
  Connection& to = connection(peer);
  completion.done = false;
  if (to.is_self()) return completion.complete();
  to.post_in_order([this, &to, &completion] {
    const Posted posted =
        relay_->has_unconfirmed(to) ? Posted::refused : to.transport().flush(to.id, token_for(completion));
    if (posted == Posted::refused) relay_->flush(to, completion);
    return follow(posted, completion);
  });
}

/// Without RDMA the peer needs this rank's processor as much as the other way round.
void Worker::begin_awaiting(Connection& peer) {
  awaited_.push_back(peer);
  obligations_ += !peer.costs().has_rdma;
}

void Worker::end_awaiting(Connection& peer) {
  awaited_.remove(peer);
  obligations_ -= !peer.costs().has_rdma;
}

void Worker::look_for_slow_peers() {
  // A program may test in a loop, with many peers awaited.
  constexpr std::int64_t between_looks = 250'000;
  const std::int64_t now = options_.now();
  if (now < next_look_) return;
  next_look_ = now + between_looks;
  for (Connection& peer : awaited_) peer.interrupt_if_slow(now);
}

}  // namespace verbatim::protocols
