#include "lib/runtime/background.hpp"

#include <pthread.h>

#include <algorithm>
#include <exception>

#include "lib/runtime/process.hpp"
#include "lib/system/clock.hpp"

namespace verbatim::runtime {

namespace {

/// A program that has not polled for this long is taken to be busy with something else.
constexpr std::int64_t absence = 100 * microsecond;
/// Each look takes some microseconds from the program, if the two share a core.
constexpr std::int64_t longest_pause = 8 * millisecond;
/// For how long to listen for more once a peer has been served.
constexpr std::int64_t linger = 2 * millisecond;

Progress::Descriptors interrupt_descriptors(const Fabric& fabric) {
  Progress::Descriptors descriptors = Progress::no_descriptors;
  for (std::size_t index = 0; protocols::Transport * transport : fabric.transports()) {
    descriptors.at(index++) = {transport->interrupt_descriptor(), POLLIN, 0};
  }
  return descriptors;
}

}  // namespace

Background::Background(Process& process)
    : process_(process),
      interrupts_(interrupt_descriptors(process.job->fabric)),
      thread_([this](int stop) { run(stop); }) {
  fegetmode(&floating_point_mode_);
}

void Background::hand_over() {
  fegetmode(&floating_point_mode_);
  if (is_watching_.load(std::memory_order_relaxed)) return;
  is_watching_ = true;
  alert_.raise();
}

void Background::run(int stop) {
  pthread_setname_np(pthread_self(), "verbatim");
  stop_ = stop;
  try {
    for (Next next = Next::park; next != Next::stop; next = serve()) {
      if ((next == Next::park && !park()) || !wait_for_absence()) return;
    }
  } catch (const std::exception& error) {
    // Only what holds the lock can throw.
    process_.fail_job(error.what());
    process_.lock.release(*holder_);
  }
}

bool Background::sleep(const Progress::Descriptors& descriptors, std::optional<std::int64_t> nanoseconds) {
  std::array<pollfd, 5> all{
      {{stop_, POLLIN, 0}, {alert_.descriptor(), POLLIN, 0}, descriptors[0], descriptors[1], descriptors[2]}};
  const timespec timeout{0, nanoseconds.value_or(0)};
  ppoll(all.data(), all.size(), nanoseconds ? &timeout : nullptr, nullptr);
  if (all[1].revents != 0) alert_.clear();
  return all[0].revents == 0;
}

bool Background::nap(std::int64_t nanoseconds) {
  pollfd stop{stop_, POLLIN, 0};
  const timespec timeout{0, nanoseconds};
  return nanoseconds == 0 || ppoll(&stop, 1, &timeout, nullptr) <= 0;
}

bool Background::park() {
  const std::int64_t began = system::now_nanoseconds();
  const bool goes_on = sleep(interrupts_, std::nullopt);
  if (system::now_nanoseconds() - began > longest_pause) pause_ = 0;
  return goes_on;
}

/// Returns with the lock.
bool Background::wait_for_absence() {
  is_watching_ = true;
  for (holder_ = nullptr; !holder_; pause_ = std::clamp(2 * pause_, absence, longest_pause)) {
    if (!nap(pause_)) return false;
    const std::uint64_t rounds = process_.progress.rounds();
    if (!nap(absence)) return false;
    if (process_.progress.rounds() == rounds) holder_ = process_.lock.try_acquire();
  }
  return true;
}

/// Polls until nothing happens or the program wants the lock. Returns whether anything happened. It runs no callback at
/// any thread level: one may wait for a lock that the program holds while it calls MPI, as Python's do.
bool Background::drain() {
  fesetmode(&floating_point_mode_);
  bool happened = false;
  while (!process_.lock.is_wanted() && process_.progress.step(/*may_call_the_program=*/false)) {
    happened = true;
  }
  return happened;
}

/// Begins with the lock, and returns without it.
Background::Next Background::serve() {
  Progress& progress = process_.progress;
  protocols::Worker& worker = process_.job->worker;
  const auto leave = [&](Next next) {
    is_watching_ = next == Next::watch;
    process_.lock.release(*holder_);
    return next;
  };
  if (progress.is_given_up()) return leave(Next::stop);
  for (protocols::Transport* transport : process_.job->fabric.transports()) transport->clear_interrupts();
  std::int64_t idle_since = system::now_nanoseconds() - linger;
  // A thread of the program that waits in MPI does all that is needed, and hands over when it leaves.
  while (!progress.has_waiter() && !progress.is_given_up()) {
    progress.stop_listening();
    if (drain()) {
      idle_since = system::now_nanoseconds();
      pause_ = 0;
    }
    if (process_.lock.is_wanted()) return leave(Next::watch);
    const std::int64_t waited = system::now_nanoseconds() - idle_since;
    if (progress.has_waiter() || (!worker.has_obligations() && waited >= linger)) break;
    worker.interrupt_slow_peers();

    const Progress::Watch watch = progress.listen();
    const std::int64_t timeout = watch.sleep == protocols::Sleep::briefly
                                     ? std::clamp(waited / 8, 20 * microsecond, 10 * millisecond)
                                     : std::clamp(waited / 8, millisecond, 100 * millisecond);
    const bool may_sleep = watch.sleep != protocols::Sleep::not_at_all;
    const std::uint64_t rounds = progress.rounds();
    leave(Next::park);
    if (!sleep(may_sleep ? watch.descriptors : Progress::no_descriptors, may_sleep ? timeout : 20 * microsecond))
      return Next::stop;
    if (is_watching_ || progress.rounds() != rounds) return Next::watch;
    holder_ = process_.lock.try_acquire();
    if (!holder_) return Next::watch;
  }
  return leave(Next::park);
}

}  // namespace verbatim::runtime
