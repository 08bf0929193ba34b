#include "protocols/worker/relay.hpp"

#include <algorithm>
#include <atomic>

#include "datatype/range_lists.hpp"
#include "protocols/worker/worker.hpp"

namespace verbatim::protocols {

namespace {

/// `write` or `read`. The ranges follow, and then a write's data.
struct AccessPacket {
  Kind kind;
  std::uint32_t ranges;
  Id region;
  Id request = Id::none;
};

struct AtomicPacket {
  Kind kind = Kind::atomic;
  Atomic::Operation operation;
  Id request;
  Id region;
  std::uint64_t address;
  std::uint64_t operand;
  std::uint64_t expected;
};

/// `flush`, or the `reply` to any request, which the data asked for follows.
struct RequestPacket {
  Kind kind;
  std::uint32_t unused = 0;
  Id request;
};

/// Bounds what the replies to one peer can take in the target's backlog.
constexpr std::size_t most_reads_in_flight = 8;

std::vector<Range> ranges_for_one_packet(const Connection& peer, const RemoteAccess& access) {
  return leading(access.remote, peer.costs().max_packet - sizeof(AccessPacket), sizeof(Range));
}

void fill_ranges(PacketBytes packed, std::span<const Range> ranges, MemoryKind kind) {
  expect(packed.size() == total_length(ranges), "a packet's data does not fill its ranges");
  scatter_from(packed, ranges, kind);
}

void reply(Connection& peer, Id request, PacketBytes data = {}) {
  peer.send(bytes_of_packet(RequestPacket{.kind = Kind::reply, .request = request}), data);
}

}  // namespace

Relay::Relay(Worker& worker) : worker_(worker) {
  worker.handle({Kind::write, Kind::read, Kind::atomic, Kind::flush, Kind::reply}, *this);
}

Relay::Request& Relay::make_request(Connection& peer, Completion& completion) {
  Request& request = requests_.make(peer, completion);
  Traffic& traffic = traffic_[peer.id];
  ++traffic.requests;
  request.confirms = traffic.writes;
  return request;
}

bool Relay::has_unconfirmed(const Connection& peer) const {
  const auto found = traffic_.find(peer.id);
  return found != traffic_.end() && found->second.confirmed_writes != found->second.writes;
}

std::size_t Relay::write(Connection& peer, const RemoteAccess& access, Completion& completion) {
  if (peer.has_backlog()) return 0;
  const std::vector<Range> remote = ranges_for_one_packet(peer, access);
  const PacketBytes list = std::as_bytes(std::span(remote));
  std::vector<std::byte> body(list.begin(), list.end());
  gather_into(body, leading(access.local, total_length(remote)), MemoryKind::host);
  peer.send(bytes_of_packet(AccessPacket{Kind::write, static_cast<std::uint32_t>(remote.size()), access.key.region}),
            body, Ordering::after_writes);
  ++traffic_[peer.id].writes;
  // The caller expects no completion before it has seen how much was accepted.
  complete_soon(completion);
  return total_length(remote);
}

void Relay::complete_soon(Completion& completion) {
  soon_complete_.push_back(&completion);
  worker_.schedule(*this);
}

void Relay::advance() {
  for (Completion* completion : std::exchange(soon_complete_, {})) completion->complete();
  worker_.note_progress();
}

std::size_t Relay::read(Connection& peer, const RemoteAccess& access, Completion& completion) {
  if (traffic_[peer.id].requests >= most_reads_in_flight) return 0;
  const std::vector<Range> remote = ranges_for_one_packet(peer, access);
  Request& request = make_request(peer, completion);
  request.destination = leading(access.local, total_length(remote));
  const AccessPacket header{Kind::read, static_cast<std::uint32_t>(remote.size()), access.key.region, request.id};
  peer.send(bytes_of_packet(header), std::as_bytes(std::span(remote)), Ordering::after_writes);
  return total_length(remote);
}

void Relay::on_access(Connection& peer, PacketBytes bytes) {
  const auto packet = read_header<AccessPacket>(bytes);
  PacketBytes rest = bytes.subspan(sizeof packet);
  const bool is_write = packet.kind == Kind::write;
  std::vector<Range> ranges;
  MemoryKind kind{};
  for (; ranges.size() < packet.ranges; rest = rest.subspan(sizeof(Range))) {
    ranges.push_back(read_header<Range>(rest));
    kind =
        worker_.regions().check(peer.id, packet.region, ranges.back(), is_write ? &AccessSet::write : &AccessSet::read);
  }
  if (is_write) return fill_ranges(rest, ranges, kind);
  expect(total_length(ranges) <= peer.costs().max_packet - sizeof(RequestPacket), "a read is too long for its reply");
  std::vector<std::byte> data;
  gather_into(data, ranges, kind);
  reply(peer, packet.request, data);
}

void Relay::atomic(Connection& peer, const Atomic& atomic, const RemoteWord& word, std::uint64_t& result,
                   Completion& completion) {
  if (peer.is_self()) {
    result = apply(peer.id, atomic, word.address, word.region.key.region);
    return completion.complete();
  }
  ++traffic_[peer.id].writes;
  Request& request = make_request(peer, completion);
  request.destination = {{reinterpret_cast<std::uintptr_t>(&result), sizeof result}};
  const AtomicPacket packet{.operation = atomic.operation,
                            .request = request.id,
                            .region = word.region.key.region,
                            .address = word.address,
                            .operand = atomic.operand,
                            .expected = atomic.expected};
  peer.send(bytes_of_packet(packet), {}, Ordering::after_writes);
}

std::uint64_t Relay::apply(PeerId from, const Atomic& atomic, std::uintptr_t address, Id region) {
  worker_.regions().check(from, region, {address, sizeof(std::uint64_t)}, &AccessSet::processor_atomics);
  expect(address % sizeof(std::uint64_t) == 0, "an atomic's word is not aligned");
  return apply_to(std::atomic_ref(*reinterpret_cast<std::uint64_t*>(address)), atomic);
}

void Relay::flush(Connection& peer, Completion& completion) {
  const RequestPacket packet{.kind = Kind::flush, .request = make_request(peer, completion).id};
  peer.send(bytes_of_packet(packet), {}, Ordering::after_writes);
}

void Relay::on_reply(Connection& peer, PacketBytes bytes) {
  Request* request = requests_.find(read_header<RequestPacket>(bytes).request);
  expect(request && &request->peer == &peer, "a reply came to no request");
  fill_ranges(bytes.subspan(sizeof(RequestPacket)), request->destination, MemoryKind::host);
  Traffic& traffic = traffic_[peer.id];
  --traffic.requests;
  traffic.confirmed_writes = request->confirms;
  Completion& completion = request->completion;
  requests_.destroy(*request);
  completion.complete();
}

void Relay::on_packet(PeerId from, Kind kind, PacketBytes bytes) {
  Connection& peer = worker_.connection(from);
  if (kind == Kind::reply) return on_reply(peer, bytes);
  if (kind == Kind::flush) return reply(peer, read_header<RequestPacket>(bytes).request);
  if (kind != Kind::atomic) return on_access(peer, bytes);
  const auto packet = read_header<AtomicPacket>(bytes);
  const Atomic atomic{packet.operation, packet.operand, packet.expected};
  reply(peer, packet.request, bytes_of_packet(apply(from, atomic, packet.address, packet.region)));
}

}  // namespace verbatim::protocols
