#include "lib/transport/verbs/connector.hpp"

#include <poll.h>
#include <sys/random.h>

#include <algorithm>

#include "lib/system/clock.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/launcher.hpp"
#include "lib/transport/verbs/faults.hpp"

namespace verbatim::transport::verbs {
namespace {

Address own_address(const Device& device, const Datagrams& datagrams, const PinnedMemory& flush_word, int rank) {
  Address address = address_of(device.endpoint(), rank, system::host_name());
  if (::getentropy(&address.secret, sizeof address.secret) != 0) system::throw_errno("cannot get a random number");
  address.flush_address = flush_word.range().address;
  address.flush_key = flush_word.region->rkey;
  address.datagram_queue_pair = datagrams.queue_pair_number();
  address.reads_served = device.limits().reads_served;
  address.credits = device.limits().first_credits;
  return address;
}

std::string describe_adapter(const Address& self) { return "the adapter of " + describe(self); }

}  // namespace

Connector::Connector(const Device& device, const QueuePairFactory& factory, int rank, int ranks)
    : device_(device),
      datagrams_(device),
      flush_word_(device.allocate(sizeof(std::uint64_t), IBV_ACCESS_REMOTE_READ)),
      self_(own_address(device, datagrams_, flush_word_, rank)),
      ranks_(ranks),
      // The peer is known to be ready, and another port may be waiting to be tried, so a probe has less time than a
      // first contact.
      probes_(datagrams_, self_, requests_, std::max(device.settings().connect_seconds / 5, 1) + ranks / 1000),
      handshakes_(device, factory, datagrams_, self_, ranks),
      thread_([this](int stop) { run(stop); }) {}

void Connector::request(const Address& peer) {
  const std::scoped_lock lock(mutex_);
  handshakes_.request(peer);
  requests_.raise();
}

void Connector::note_packet_from(int rank) {
  const std::scoped_lock lock(mutex_);
  handshakes_.note_packet_from(rank);
}

void Connector::note_closing(int rank) {
  const std::scoped_lock lock(mutex_);
  handshakes_.note_closing(rank);
  requests_.raise();
}

void Connector::note_drained(int rank) {
  const std::scoped_lock lock(mutex_);
  handshakes_.note_drained(rank);
  requests_.raise();
}

bool Connector::is_draining(int rank) {
  const std::scoped_lock lock(mutex_);
  return handshakes_.is_draining(rank);
}

void Connector::interrupt(int rank) {
  const std::scoped_lock lock(mutex_);
  due_interrupts_.insert(rank);
  requests_.raise();
}

void Connector::send_interrupts() {
  std::unique_lock lock(mutex_);
  std::vector<Address> peers;
  for (const int rank : std::exchange(due_interrupts_, {})) {
    if (const Address* peer = handshakes_.find_peer(rank)) peers.push_back(*peer);
  }
  lock.unlock();
  // There may be more than can be in flight, so each time another peer goes first.
  if (!peers.empty()) std::ranges::rotate(peers, peers.begin() + system::now_nanoseconds() / 1000 % std::ssize(peers));
  for (const Address& peer : peers) {
    if (datagrams_.has_spare_room()) datagrams_.send(peer, {.from = self_, .kind = Datagram::interrupt});
  }
}

Connector::News Connector::take_news() {
  const std::scoped_lock lock(mutex_);
  if (!fault_.empty()) {
    throw std::runtime_error(device_.is_port_going_down() ? describe_adapter(self_) + " failed: " + port_down : fault_);
  }
  has_news_ = false;
  news_.clear();
  return {handshakes_.take_links(), handshakes_.shortage()};
}

std::string Connector::name_connection(std::uint32_t queue_pair_number) {
  const std::scoped_lock lock(mutex_);
  const Address* peer = handshakes_.find_owner(queue_pair_number);
  return peer != nullptr ? describe_connection(self_, *peer) : "a connection of " + describe(self_);
}

void Connector::run(int stop) {
  std::array<pollfd, 4> watched{{{stop, POLLIN, 0},
                                 {device_.context()->async_fd, POLLIN, 0},
                                 {requests_.descriptor(), POLLIN, 0},
                                 {datagrams_.descriptor(), POLLIN, 0}}};
  const auto& [stopped, adapter_event, requested, arrived] = watched;
  try {
    for (int patience = -1;; patience = advance()) {
      ::poll(watched.data(), watched.size(), patience);
      if (stopped.revents != 0) return;
      if (adapter_event.revents != 0) check_adapter_events();
      if (requested.revents != 0) {
        requests_.clear();
        probes_.send_due();
        send_interrupts();
      }
      if (arrived.revents == 0) continue;
      for (const Datagram& datagram : datagrams_.receive()) receive(datagram);
    }
  } catch (const std::exception& error) {
    probes_.fail(error.what());
    const std::scoped_lock lock(mutex_);
    fault_ = error.what();
    announce();
  }
}

void Connector::receive(const Datagram& datagram) {
  if (datagram.secret != self_.secret || datagram.from.rank < 0 || datagram.from.rank >= ranks_) return;
  if (datagram.kind == Datagram::interrupt) return interrupts_.raise();
  if (datagram.kind == Datagram::probe || datagram.kind == Datagram::report) return probes_.receive(datagram);
  const std::scoped_lock lock(mutex_);
  handshakes_.receive(datagram);
  if (handshakes_.has_links()) announce();
}

int Connector::advance() {
  const std::scoped_lock lock(mutex_);
  std::optional<std::int64_t> patience = handshakes_.advance();
  if (handshakes_.take_need_to_poll()) interrupts_.raise();
  if (const Shortage shortage = handshakes_.shortage(); shortage.waiting > 0) {
    // Only the transport can close a connection. If the program is outside MPI, the interrupt gets it polled.
    const std::int64_t pause = shortage.closing < shortage.waiting ? 2 * millisecond : longest_shortage;
    const std::int64_t now = system::now_nanoseconds();
    if (now >= last_reminder_ + pause) {
      last_reminder_ = now;
      announce();
      interrupts_.raise();
    }
    patience = std::min(patience.value_or(pause), last_reminder_ + pause - now);
  }
  return patience ? static_cast<int>(*patience / millisecond + 1) : -1;
}

void Connector::announce() {
  has_news_ = true;
  news_.raise();
}

void Connector::check_adapter_events() {
  ibv_async_event event{};
  while (ibv_get_async_event(device_.context(), &event) == 0) {
    const ibv_qp* queue_pair = queue_pair_of(event);
    const auto* peer = queue_pair != nullptr ? static_cast<const Address*>(queue_pair->qp_context) : nullptr;
    ibv_ack_async_event(&event);
    if (const auto harm = explain_event(event)) {
      throw std::runtime_error((peer != nullptr ? describe_connection(self_, *peer) : describe_adapter(self_)) +
                               " failed: " + *harm);
    }
  }
  if (errno != EAGAIN && errno != EINTR) device_.fail("ibv_get_async_event", errno);
}

}  // namespace verbatim::transport::verbs
