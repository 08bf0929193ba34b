// Sleeping until there is something to poll.
#include <sys/epoll.h>
#include <sys/timerfd.h>

#include "lib/system/clock.hpp"
#include "lib/system/errors.hpp"
#include "lib/transport/verbs/transport.hpp"

namespace verbatim::transport::verbs {

void VerbsTransport::watch_for_wake_ups() {
  wake_ups_ = system::Descriptor(::epoll_create1(EPOLL_CLOEXEC));
  ring_timer_ = system::Descriptor(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC));
  if (!wake_ups_ || !ring_timer_) system::throw_errno("cannot make descriptors to sleep on");
  for (const int descriptor : {completions_.descriptor(), connector_.news_descriptor(), ring_timer_.get()}) {
    epoll_event readable{EPOLLIN, {}};
    if (::epoll_ctl(wake_ups_.get(), EPOLL_CTL_ADD, descriptor, &readable) != 0)
      system::throw_errno("epoll_ctl failed");
  }
}

std::optional<int> VerbsTransport::begin_sleep() {
  ++sleeps_;
  if (std::ranges::count(closing_, Connection::last_call, &Connection::stage) > 0) return std::nullopt;
  // A write into a ring wakes nobody, so peers are asked to use the receive queue until they are busy again.
  for (Connection* connection : with_rings_) {
    if (is_ring_ready(*connection)) return std::nullopt;
    if (std::exchange(connection->feedback.ring_open, 0) != 0) owe_control(*connection);
  }
  send_owed_controls();

  completions_.arm();
  if (found_.empty()) found_ = completions_.poll(completion_space_);
  if (!found_.empty() || connector_.has_news()) return std::nullopt;
  if (!with_rings_.empty()) schedule_ring_check();
  return wake_ups_.get();
}

/// A peer may write before it has heard that its ring is closed. Looking again after a fraction of the time already
/// waited delays such a packet little, and takes almost no processor time in a long wait.
void VerbsTransport::schedule_ring_check() {
  const std::int64_t now = system::now_nanoseconds();
  const std::size_t packets = counters_.queue_packets + counters_.ring_packets;
  if (std::exchange(packets_at_last_sleep_, packets) != packets) quiet_since_ = now;
  itimerspec once{};
  once.it_value.tv_nsec = std::clamp<std::int64_t>((now - quiet_since_) / 8, 100'000, 10'000'000);
  ::timerfd_settime(ring_timer_.get(), 0, &once, nullptr);
}

void VerbsTransport::end_sleep() { completions_.take_event(); }

}  // namespace verbatim::transport::verbs
