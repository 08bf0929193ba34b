#include "lib/transport/tcp/poller.hpp"

#include <sys/epoll.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <bit>

#include "lib/system/errors.hpp"

namespace verbatim::transport::tcp {

Poller::Poller()
    : epoll_(epoll_create1(EPOLL_CLOEXEC)), timer_(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {
  if (!epoll_ || !timer_) system::throw_errno("cannot watch TCP sockets; see ulimit -n");
  watch(timer_.get(), {Source::Kind::alarm});
}

void Poller::control(int operation, int descriptor, Source source, bool wants_room) {
  epoll_event event{.events = wants_room ? EPOLLIN | EPOLLOUT : EPOLLIN,
                    .data = {.u64 = std::bit_cast<std::uint64_t>(source)}};
  if (epoll_ctl(epoll_.get(), operation, descriptor, &event) != 0) system::throw_errno("cannot watch a TCP socket");
}

void Poller::watch(int descriptor, Source source) { control(EPOLL_CTL_ADD, descriptor, source, false); }

void Poller::change(int descriptor, Source source, bool wants_room) {
  control(EPOLL_CTL_MOD, descriptor, source, wants_room);
}

void Poller::forget(int descriptor) { control(EPOLL_CTL_DEL, descriptor, {}, false); }

void Poller::set_alarm() {
  const itimerspec in_a_second{.it_interval = {}, .it_value = {1, 0}};
  if (!std::exchange(is_alarm_set_, true)) timerfd_settime(timer_.get(), 0, &in_a_second, nullptr);
}

void Poller::clear_alarm() {
  const itimerspec never{};
  if (std::exchange(is_alarm_set_, false)) timerfd_settime(timer_.get(), 0, &never, nullptr);
}

std::span<const Poller::Event> Poller::look() {
  std::array<epoll_event, most_events> ready;
  const std::size_t count = std::max(epoll_wait(epoll_.get(), ready.data(), ready.size(), 0), 0);
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint64_t name = ready[index].data.u64;
    const std::uint32_t readiness = ready[index].events;
    events_[index] = {std::bit_cast<Source>(name), readiness != EPOLLOUT, (readiness & EPOLLOUT) != 0};
    if (events_[index].source.kind != Source::Kind::alarm) continue;
    std::uint64_t expirations = 0;
    is_alarm_set_ = read(timer_.get(), &expirations, sizeof expirations) < 0;
  }
  return std::span(events_).first(count);
}

}  // namespace verbatim::transport::tcp
