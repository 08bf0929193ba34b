#include "lib/transport/verbs/probes.hpp"

#include <stdexcept>

namespace verbatim::transport::verbs {

bool Probes::wait(std::unique_lock<std::mutex>& lock, const std::function<void()>& each_round,
                  const std::function<bool()>& is_over) {
  std::int64_t pause = first_pause;
  // Only the pauses count, since this process may be stopped, and perhaps the peer with it.
  for (std::int64_t waited = 0; waited < 1000 * millisecond * seconds_; waited += pause) {
    if (!fault_.empty()) throw std::runtime_error(fault_);
    each_round();
    pause = std::min(2 * pause, longest_pause);
    if (arrival_.wait_for(lock, std::chrono::nanoseconds(pause), is_over)) return true;
  }
  return false;
}

void Probes::probe(const Address& peer, const std::optional<Opening>& report) {
  std::unique_lock lock(mutex_);
  const Datagram datagram{.from = self_,
                          .kind = report ? Datagram::report : Datagram::probe,
                          .wants_answer = 1,
                          .generation = ++last_begun_,
                          .opening = report.value_or(Opening{})};
  is_answered_ = false;
  const auto send = [&] {
    due_.emplace(peer, datagram);
    requests_.raise();
  };
  if (wait(lock, send, [&] { return is_answered_; })) return;
  throw std::runtime_error(describe(self_) + " got no answer from " + describe(peer) + " in " +
                           std::to_string(seconds_) + " s");
}

Opening Probes::await_report(int rank) {
  std::unique_lock lock(mutex_);
  if (wait(lock, [] {}, [&] { return reports_.contains(rank); })) return reports_[rank];
  throw std::runtime_error(describe(self_) + " got no report from rank " + std::to_string(rank));
}

void Probes::send_due() {
  std::unique_lock lock(mutex_);
  const auto due = std::exchange(due_, std::nullopt);
  // Sending to a port that cannot be reached may take a second.
  lock.unlock();
  if (due) datagrams_.send(due->first, due->second);
}

void Probes::receive(const Datagram& datagram) {
  if (datagram.wants_answer) {
    datagrams_.send(datagram.from, {.from = self_, .kind = Datagram::probe, .generation = datagram.generation});
  }
  const std::scoped_lock lock(mutex_);
  if (datagram.kind == Datagram::report) reports_[datagram.from.rank] = datagram.opening;
  if (!datagram.wants_answer && datagram.generation == last_begun_) is_answered_ = true;
  arrival_.notify_one();
}

void Probes::fail(const std::string& fault) {
  const std::scoped_lock lock(mutex_);
  fault_ = fault;
}

}  // namespace verbatim::transport::verbs
