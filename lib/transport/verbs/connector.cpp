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

constexpr std::int64_t millisecond = 1'000'000;
constexpr std::int64_t first_pause = 20 * millisecond;
constexpr std::int64_t longest_pause = 500 * millisecond;

Address own_address(const Device& device, const Datagrams& datagrams, int rank) {
  Address address = address_of(device.endpoint(), rank, system::host_name());
  if (::getentropy(&address.secret, sizeof address.secret) != 0) system::throw_errno("cannot get a random number");
  address.datagram_queue_pair = datagrams.queue_pair_number();
  address.reads_served = device.limits().reads_served;
  address.window = device.limits().window;
  return address;
}

std::string describe_adapter(const Address& self) { return "the adapter of " + describe(self); }

}  // namespace

Connector::Connector(const Device& device, const QueuePairFactory& factory, int rank, int ranks)
    : device_(device),
      factory_(factory),
      datagrams_(device),
      self_(own_address(device, datagrams_, rank)),
      ranks_(ranks),
      thread_([this](int stop) { run(stop); }) {}

void Connector::request(const Address& peer) {
  const std::scoped_lock lock(mutex_);
  Handshake& handshake = handshakes_[peer.rank];
  if (handshake.is_done) return;
  handshake.peer = peer;
  attempts_.try_emplace(peer.rank);
  requests_.raise();
}

void Connector::note_packet_from(int rank) {
  const std::scoped_lock lock(mutex_);
  const auto found = handshakes_.find(rank);
  if (found != handshakes_.end() && found->second.is_listening) finish(found->second);
}

std::vector<Connector::Link> Connector::take_links() {
  const std::scoped_lock lock(mutex_);
  if (!fault_.empty()) {
    throw std::runtime_error(device_.is_port_going_down() ? describe_adapter(self_) + " failed: " + port_down : fault_);
  }
  has_news_ = false;
  news_.clear();
  return std::exchange(links_, {});
}

std::string Connector::describe_connection(std::uint32_t queue_pair_number) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [rank, handshake] : handshakes_) {
    if (handshake.queue_pair && handshake.queue_pair->qp_num == queue_pair_number) {
      return describe_connection(handshake.peer);
    }
  }
  return "a connection of " + describe(self_);
}

std::string Connector::describe_connection(const Address& peer) const {
  return "the connection from " + describe(self_) + " to " + describe(peer);
}

void Connector::run(int stop) {
  std::array<pollfd, 4> watched{{{stop, POLLIN, 0},
                                 {device_.context()->async_fd, POLLIN, 0},
                                 {requests_.descriptor(), POLLIN, 0},
                                 {datagrams_.descriptor(), POLLIN, 0}}};
  const auto& [stopped, adapter_event, requested, greeted] = watched;
  try {
    for (int patience = -1;; patience = repeat_greetings()) {
      ::poll(watched.data(), watched.size(), patience);
      if (stopped.revents != 0) return;
      if (adapter_event.revents != 0) check_adapter_events();
      if (requested.revents != 0) requests_.clear();
      if (greeted.revents == 0) continue;
      for (const Greeting& greeting : datagrams_.receive()) answer(greeting);
    }
  } catch (const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    fault_ = error.what();
    announce();
  }
}

void Connector::answer(const Greeting& greeting) {
  const int rank = greeting.from.rank;
  if (greeting.secret != self_.secret || rank < 0 || rank >= ranks_) return;
  const std::scoped_lock lock(mutex_);
  Handshake& handshake = handshakes_[rank];
  if (!handshake.is_listening) {
    handshake.peer = greeting.from;
    try {
      if (!handshake.queue_pair) handshake.queue_pair = factory_.create(&handshake.peer);
      // The side that began repeats its greeting, or reports the silence.
      if (!factory_.connect(handshake.queue_pair.get(), self_, handshake.peer, greeting.queue_pair)) return;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(describe_connection(handshake.peer) + " cannot be made: " + error.what());
    }
    handshake.is_listening = true;
  }
  if (greeting.is_listening) finish(handshake);
  if (greeting.wants_answer) greet(handshake);
}

int Connector::repeat_greetings() {
  const std::scoped_lock lock(mutex_);
  // All ranks may greet one at the same moment, and it takes some milliseconds over each.
  const int seconds = device_.settings().connect_seconds + ranks_ / 200;
  std::int64_t patience = -1;
  for (auto& [rank, attempt] : attempts_) {
    const std::int64_t now = system::now_nanoseconds();
    if (now >= attempt.last_sent + attempt.pause) {
      if (!datagrams_.has_spare_room()) return static_cast<int>(first_pause / millisecond);
      Handshake& handshake = handshakes_[rank];
      // A long gap means that this process was stopped, and perhaps the peer with it.
      if (attempt.pause > 0) attempt.waited += std::min(now - attempt.last_sent, 4 * longest_pause);
      if (attempt.waited > 1000 * millisecond * seconds) {
        throw std::runtime_error(describe_connection(handshake.peer) + " got no answer in " + std::to_string(seconds) +
                                 " s (VERBATIM_VERBS_CONNECT_SECONDS); " + reach_remedy);
      }
      if (!handshake.queue_pair) handshake.queue_pair = factory_.create(&handshake.peer);
      greet(handshake);
      attempt.last_sent = now;
      attempt.pause = std::clamp(2 * attempt.pause, first_pause, longest_pause);
    }
    const std::int64_t left = (attempt.last_sent + attempt.pause - now) / millisecond + 1;
    patience = patience < 0 ? left : std::min(patience, left);
  }
  return static_cast<int>(patience);
}

void Connector::greet(Handshake& handshake) {
  datagrams_.send(handshake.peer, {self_, handshake.peer.secret, handshake.queue_pair->qp_num, handshake.is_listening,
                                   !handshake.is_done});
}

void Connector::finish(Handshake& handshake) {
  if (std::exchange(handshake.is_done, true)) return;
  attempts_.erase(handshake.peer.rank);
  links_.push_back({&handshake.peer, handshake.queue_pair.get()});
  announce();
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
    if (const auto harm = explain_event(event, self_.port)) {
      const std::scoped_lock lock(mutex_);
      throw std::runtime_error((peer != nullptr ? describe_connection(*peer) : describe_adapter(self_)) +
                               " failed: " + *harm);
    }
  }
  if (errno != EAGAIN && errno != EINTR) device_.fail("ibv_get_async_event", errno);
}

}  // namespace verbatim::transport::verbs
