#include "tests/transport/job.hpp"

#include <sched.h>

#include <stdexcept>

#include "datatype/range_lists.hpp"
#include "lib/transport/shm/shm.hpp"
#include "lib/transport/tcp/tcp.hpp"
#include "lib/transport/verbs/verbs.hpp"

namespace verbatim::tests {
namespace {

std::unique_ptr<protocols::Transport> open_named(const system::Settings& settings, system::Launcher& launcher) {
  if (settings.transport == system::TransportKind::shm) {
    system::HostMemory host(launcher);
    return transport::open_shm(settings, launcher, host);
  }
  if (settings.transport == system::TransportKind::verbs) return transport::open_verbs(settings, launcher);
  if (settings.transport == system::TransportKind::tcp) return transport::open_tcp(settings, launcher);
  throw std::runtime_error("set VERBATIM_TRANSPORT to the transport under test: shm, verbs or tcp");
}

}  // namespace

Bytes pattern(std::size_t size, std::uint64_t seed) {
  std::vector<std::uint64_t> words(size / 8 + 1);
  std::uint64_t state = seed;
  for (std::uint64_t& word : words) word = state = (state + 1) * 0x9e3779b97f4a7c15U + (state >> 29U);
  const auto bytes = std::as_bytes(std::span(words)).first(size);
  return {bytes.begin(), bytes.end()};
}

Range range_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<std::uintptr_t>(bytes.data()), bytes.size()};
}

std::span<std::byte> bytes_of(Range range) { return {reinterpret_cast<std::byte*>(range.address), range.length}; }

bool same(std::span<const std::byte> some, std::span<const std::byte> others) {
  return some.size() == others.size() && (some.empty() || std::memcmp(some.data(), others.data(), some.size()) == 0);
}

Job::Job(const system::Settings& settings, system::Launcher& launcher)
    : launcher_(launcher), transport_(open_named(settings, launcher)), inboxes_(launcher.size()) {}

bool Job::progress() {
  const bool progressed = transport_->poll(*this);
  if (!progressed) ::sched_yield();
  return progressed;
}

void Job::barrier() {
  while (!transport_->is_flushed()) progress();
  launcher_.barrier([this] { return progress(); });
}

bool Job::try_send(PeerId to, std::span<const std::byte> packet, protocols::Ordering ordering) {
  std::byte* space = transport_->reserve_packet(to, packet.size());
  if (space == nullptr) return false;
  if (range_of({space, 0}).address % 8 != 0) throw std::logic_error("the space for a packet is not aligned");
  std::ranges::copy(packet, space);
  transport_->send_packet(to, packet.size(), ordering);
  return true;
}

void Job::send(PeerId to, std::span<const std::byte> packet, protocols::Ordering ordering) {
  while (!try_send(to, packet, ordering)) progress();
}

Bytes Job::receive(PeerId from) {
  while (!has_packet(from)) progress();
  Bytes packet = std::move(inboxes_[index_of(from)].front());
  inboxes_[index_of(from)].pop_front();
  return packet;
}

void Job::start(Direction direction, PeerId peer, std::vector<Range> local, std::vector<Range> remote,
                protocols::RemoteKey key) {
  while (!local.empty()) {
    const protocols::Transfer transfer{local, remote, key, protocols::Token{++tokens_}};
    const std::size_t accepted =
        direction == Direction::read ? transport_->read(peer, transfer) : transport_->write(peer, transfer);
    if (accepted > 0) {
      unfinished_.insert(transfer.token);
    } else {
      progress();
    }
    datatype::drop_leading(local, accepted);
    datatype::drop_leading(remote, accepted);
  }
}

void Job::finish_transfers() {
  while (!unfinished_.empty()) progress();
}

void Job::use_target(Direction direction, const std::vector<Range>& local, Target ours) {
  const Target theirs = pass(left(), right(), ours);
  start(direction, right(), local, {theirs.range}, theirs.key);
  finish_transfers();
  pass(right(), left(), true);
}

void Job::on_packet(PeerId from, std::span<const std::byte> packet) {
  if (range_of(packet).address % 8 != 0) throw std::logic_error("a packet is not aligned");
  inboxes_.at(index_of(from)).emplace_back(packet.begin(), packet.end());
}

void Job::on_transfer_done(protocols::Token token) {
  if (unfinished_.erase(token) == 0) throw std::logic_error("a transfer completed that was not running");
}

}  // namespace verbatim::tests
