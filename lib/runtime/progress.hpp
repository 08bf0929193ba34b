// How a rank waits. With a core to itself it spins, and otherwise yields. After a while it sleeps until woken.
#pragma once

#include <poll.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

#include "lib/runtime/hang_watch.hpp"
#include "lib/runtime/lock.hpp"
#include "lib/runtime/tasks.hpp"
#include "lib/system/spin.hpp"
#include "protocols/worker/worker.hpp"

namespace verbatim::runtime {

inline constexpr std::int64_t microsecond = 1000;
inline constexpr std::int64_t millisecond = 1000 * microsecond;

/// All of it but `rounds` needs the lock.
class Progress {
 public:
  Progress(Process& process, Lock& lock) : process_(process), lock_(lock), tasks_(process) {}
  /// The job has started.
  void begin();

  /// Does what can be done without waiting. Returns whether anything happened.
  bool step(bool may_call_the_program = true) {
    rounds_.store(rounds() + 1, std::memory_order_relaxed);
    const bool happened = worker_->progress();
    busy_rounds_ += happened;
    return tasks_.has_woken() ? tasks_.advance(may_call_the_program) || happened : happened;
  }

  template <class Condition>
  void wait_until(Condition condition) {
    Idleness idleness;
    while (!condition()) {
      if (step()) {
        idleness = {};
      } else if (++idleness.rounds >= rounds_before_relaxing_) {
        relax(idleness);
        continue;
      } else if (idleness.rounds > rounds_without_pause) {
        system::pause_in_spin();
      }
      if (lock_.is_wanted()) [[unlikely]]
        give_way();
    }
  }

  /// For calls that test and return. A program may spin on them, so on a crowded host they make way.
  void test() {
    if (step()) return;
    worker_->interrupt_slow_peers();
    watch_for_hang();
    if (yields_at_once_) give_way();
  }

  void launch(Task& task) { tasks_.launch(task); }
  void watch_for_hang() {
    if (hang_watch_.is_on()) look_for_hang();
  }

  /// Makes every wait throw. This needs no lock.
  void give_up() { is_given_up_ = true; }
  bool is_given_up() const { return is_given_up_; }
  void throw_if_given_up() const;

  /// How many steps there have been.
  std::uint64_t rounds() const { return rounds_.load(std::memory_order_relaxed); }
  /// Whether a thread of the program is waiting in MPI, and has let go of the lock for a moment.
  bool has_waiter() const { return waiters_ > 0; }

  /// While a thread of the library's works for this rank, a waiter soon leaves it the core, and sleeps until this
  /// descriptor is readable. -1 ends that.
  void set_helper(int descriptor) { helper_ = descriptor; }

  /// One for each transport, and last the helper's. The unused ones are negative.
  using Descriptors = std::array<pollfd, 3>;
  static constexpr Descriptors no_descriptors{{{-1, 0, 0}, {-1, 0, 0}, {-1, 0, 0}}};
  struct Watch {
    Descriptors descriptors = no_descriptors;
    protocols::Sleep sleep = protocols::Sleep::briefly;
  };
  /// Asks the transports to wake a sleeper.
  Watch listen();
  void stop_listening();

 private:
  /// A pause would add a fifth to the latency of a short message, which comes within so many rounds.
  static constexpr unsigned rounds_without_pause = 64;
  struct Idleness {
    unsigned rounds = 0;
    std::int64_t since = 0;
  };
  void relax(Idleness& idleness);
  void give_way();
  void let_threads_in(auto action);
  void look_for_hang();
  void sleep(std::int64_t nanoseconds);

  Process& process_;
  Lock& lock_;
  protocols::Worker* worker_ = nullptr;
  std::atomic<std::uint64_t> rounds_ = 0;
  std::atomic<bool> is_given_up_ = false;
  std::uint64_t busy_rounds_ = 0;
  Tasks tasks_;
  bool yields_at_once_ = false;
  unsigned rounds_before_relaxing_ = 1;
  HangWatch hang_watch_;

  int helper_ = -1;
  int waiters_ = 0;
  bool has_sleeper_ = false;
  bool is_listening_ = false;
};

}  // namespace verbatim::runtime
