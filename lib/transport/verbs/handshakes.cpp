#include "lib/transport/verbs/handshakes.hpp"

#include <algorithm>

#include "lib/system/clock.hpp"
#include "lib/transport/verbs/faults.hpp"

namespace verbatim::transport::verbs {

Handshakes::Handshakes(const Device& device, const QueuePairFactory& factory, Datagrams& datagrams, const Address& self,
                       int ranks)
    : device_(device),
      factory_(factory),
      datagrams_(datagrams),
      self_(self),
      // All ranks may greet one at the same moment, and it takes some milliseconds over each.
      seconds_(device.settings().connect_seconds + ranks / 200),
      free_slots_(device.limits().connections) {}

Handshakes::Handshake& Handshakes::handshake_with(const Address& peer) {
  const auto [entry, is_new] = handshakes_.try_emplace(peer.rank);
  if (is_new) entry->second.peer = peer;
  return entry->second;
}

void Handshakes::request(const Address& peer) {
  Handshake& handshake = handshake_with(peer);
  if (handshake.stage == Stage::closed) wait_for_slot(handshake);
  if (handshake.stage == Stage::drained) handshake.is_wanted_again = true;
}

void Handshakes::note_packet_from(int rank) {
  const auto found = handshakes_.find(rank);
  if (found != handshakes_.end() && found->second.stage == Stage::listening) finish(found->second);
}

void Handshakes::note_closing(int rank) {
  Handshake& handshake = handshakes_.at(rank);
  handshake.stage = Stage::closing;
  // Two ranks that are polling have finished by then.
  attempts_[&handshake] = {.last_sent = system::now_nanoseconds(), .pause = 2 * millisecond};
}

void Handshakes::note_drained(int rank) {
  Handshake& handshake = handshakes_.at(rank);
  handshake.stage = Stage::drained;
  attempts_[&handshake] = {};
}

void Handshakes::receive(const Datagram& datagram) {
  Handshake& handshake = handshake_with(datagram.from);
  // The peer could not have gone on to the next connection unless it had drained this one.
  if (handshake.stage == Stage::drained && datagram.generation == handshake.generation + 1) release(handshake);
  if (datagram.kind == Datagram::drained) return receive_drained(handshake, datagram);
  if (datagram.generation != handshake.generation) return;
  if (datagram.kind == Datagram::greeting) return receive_greeting(handshake, datagram);
  if (const auto attempt = attempts_.find(&handshake); attempt != attempts_.end()) attempt->second.waited = 0;
}

void Handshakes::receive_greeting(Handshake& handshake, const Datagram& greeting) {
  handshake.peer_queue_pair = greeting.queue_pair;
  if (handshake.stage == Stage::closed) wait_for_slot(handshake);
  if (handshake.stage == Stage::waiting) {
    hand_out_slots();
    if (handshake.stage == Stage::waiting) send(handshake, Datagram::busy, false);
    return;
  }
  if (handshake.stage == Stage::calling) prepare_queue_pair(handshake);
  if (handshake.stage == Stage::calling) return;
  if (handshake.stage == Stage::listening && greeting.is_listening) finish(handshake);
  if (greeting.wants_answer) send(handshake, Datagram::greeting, handshake.stage == Stage::listening);
}

void Handshakes::receive_drained(Handshake& handshake, const Datagram& datagram) {
  if (datagram.generation == handshake.generation) {
    if (handshake.stage != Stage::drained) {
      needs_poll_ = true;
      return send(handshake, Datagram::busy, false);
    }
    release(handshake);
  }
  if (!datagram.wants_answer || datagram.generation + 1 != handshake.generation) return;
  datagrams_.send(handshake.peer, {.from = self_, .kind = Datagram::drained, .generation = datagram.generation});
}

void Handshakes::wait_for_slot(Handshake& handshake) {
  handshake.stage = Stage::waiting;
  handshake.waiting_since = system::now_nanoseconds();
  waiting_.push_back(&handshake);
}

/// A call holds its slot until the peer has one too. Were all slots held so, ranks could wait for each other in a
/// circle, so calls get only half.
std::size_t Handshakes::calls_allowed() const {
  const std::size_t calls = std::ranges::count_if(attempts_, [](const auto& entry) {
    return entry.first->stage == Stage::calling && !entry.first->has_greeted_us();
  });
  return device_.limits().connections / 2 - calls;
}

void Handshakes::hand_out_slots() {
  while (free_slots_ > 0 && !waiting_.empty()) {
    const auto next =
        calls_allowed() > 0 ? waiting_.begin() : std::ranges::find_if(waiting_, &Handshake::has_greeted_us);
    if (next == waiting_.end()) return;
    Handshake& handshake = **next;
    waiting_.erase(next);
    --free_slots_;
    handshake.stage = Stage::calling;
    attempts_[&handshake] = {};
    prepare_queue_pair(handshake);
  }
}

/// If the path cannot be found now, the peer's next greeting brings us back, or its silence is reported.
void Handshakes::prepare_queue_pair(Handshake& handshake) {
  try {
    if (!handshake.queue_pair) handshake.queue_pair = factory_.create(&handshake.peer);
    if (handshake.has_greeted_us() && factory_.connect(handshake.queue_pair.get(), self_, handshake.peer,
                                                       handshake.peer_queue_pair, handshake.generation)) {
      handshake.stage = Stage::listening;
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(describe_connection(self_, handshake.peer) + " cannot be made: " + error.what());
  }
}

void Handshakes::finish(Handshake& handshake) {
  handshake.stage = Stage::open;
  attempts_.erase(&handshake);
  links_.push_back({&handshake.peer, handshake.queue_pair.get()});
}

void Handshakes::release(Handshake& handshake) {
  attempts_.erase(&handshake);
  handshake.queue_pair.reset();
  ++free_slots_;
  ++handshake.generation;
  handshake.peer_queue_pair = no_queue_pair;
  handshake.stage = Stage::closed;
  if (std::exchange(handshake.is_wanted_again, false)) wait_for_slot(handshake);
}

std::optional<std::int64_t> Handshakes::advance() {
  hand_out_slots();
  std::optional<std::int64_t> patience;
  for (auto& [handshake, attempt] : attempts_) {
    const std::int64_t now = system::now_nanoseconds();
    if (now >= attempt.last_sent + attempt.pause) {
      if (!datagrams_.has_spare_room()) return first_pause;
      repeat(*handshake, attempt, now);
    }
    patience = std::min(patience.value_or(longest_pause), attempt.last_sent + attempt.pause - now);
  }
  return patience;
}

void Handshakes::repeat(Handshake& handshake, Attempt& attempt, std::int64_t now) {
  if (handshake.stage == Stage::closing) {
    // Both transports must poll, and either program may be computing, for any length of time.
    needs_poll_ = true;
    send(handshake, Datagram::interrupt, false);
  } else {
    // A long gap means that this process was stopped, and perhaps the peer with it.
    if (attempt.pause > 0) attempt.waited += std::min(now - attempt.last_sent, 4 * longest_pause);
    if (attempt.waited > 1000 * millisecond * seconds_) {
      throw std::runtime_error(describe_connection(self_, handshake.peer) + " got no answer in " +
                               std::to_string(seconds_) + " s (VERBATIM_VERBS_CONNECT_SECONDS); " + reach_remedy);
    }
    send(handshake, handshake.stage == Stage::drained ? Datagram::drained : Datagram::greeting, true);
  }
  attempt.last_sent = now;
  attempt.pause = attempt.pause > 0 ? std::min(2 * attempt.pause, longest_pause) : first_pause;
}

void Handshakes::send(const Handshake& handshake, Datagram::Kind kind, bool wants_answer) {
  datagrams_.send(handshake.peer, {.from = self_,
                                   .kind = kind,
                                   .wants_answer = wants_answer,
                                   .is_listening = handshake.stage >= Stage::listening,
                                   .generation = handshake.generation,
                                   .queue_pair = handshake.queue_pair ? handshake.queue_pair->qp_num : no_queue_pair});
}

Shortage Handshakes::shortage() const {
  if (waiting_.empty() || free_slots_ > 0) return {};
  const std::size_t callers = std::ranges::count_if(waiting_, &Handshake::has_greeted_us);
  const std::size_t closing =
      std::ranges::count_if(attempts_, [](const auto& entry) { return entry.first->stage >= Stage::closing; });
  return {callers + std::min(waiting_.size() - callers, calls_allowed()), closing, waiting_.front()->waiting_since};
}

bool Handshakes::is_draining(int rank) const { return handshakes_.at(rank).stage == Stage::drained; }

const Address* Handshakes::find_peer(int rank) const {
  const auto found = handshakes_.find(rank);
  if (found == handshakes_.end()) return nullptr;
  const Handshake& handshake = found->second;
  return handshake.stage >= Stage::open || handshake.generation > 0 ? &handshake.peer : nullptr;
}

const Address* Handshakes::find_owner(std::uint32_t queue_pair_number) const {
  for (const auto& [rank, handshake] : handshakes_) {
    if (handshake.queue_pair && handshake.queue_pair->qp_num == queue_pair_number) return &handshake.peer;
  }
  return nullptr;
}

}  // namespace verbatim::transport::verbs
