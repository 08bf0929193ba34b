#include "lib/runtime/progress.hpp"

#include <sched.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "lib/runtime/counters.hpp"
#include "lib/runtime/hang_report.hpp"
#include "lib/runtime/process.hpp"
#include "lib/runtime/timeline.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/host_memory.hpp"
#include "lib/system/topology.hpp"

namespace verbatim::runtime {

namespace {

/// Beside a busy process, each yield gives away a whole time slice, while a sleeper is woken at once.
thread_local std::int64_t avoids_yielding_until = 0;
/// Rises with slow yields and falls with quick ones, since the job's own ranks also have their long turns.
thread_local int slow_yields = 0;

/// The kernel is slow to even out ranks that keep yielding to each other, and the fullest core sets their pace.
void stay_spread(const system::Launcher& launcher) {
  // Never destroyed, since a rank may wait in an exit handler.
  static const auto& ranks = *new std::vector<int>(system::ranks_on_this_host(launcher));
  system::move_to_dealt_cpu(std::ranges::lower_bound(ranks, launcher.rank()) - ranks.begin(), ranks.size());
}
thread_local unsigned yields_since_sleep = 0;

}  // namespace

void Progress::begin() {
  const Job& job = *process_.job;
  worker_ = &process_.job->worker;
  file_traffic().reset();
  hang_watch_ = HangWatch(process_.settings.report_hang, mpiexec_deadline());
  yields_at_once_ =
      job.is_host_crowded || std::ranges::any_of(job.fabric.transports(), &protocols::Transport::needs_a_processor);
  rounds_before_relaxing_ = yields_at_once_ ? 1 : 256;
}

[[gnu::noinline]] void Progress::let_threads_in(auto action) {
  const char* own_call = process_.current_call;
  ++waiters_;
  lock_.without(action);
  --waiters_;
  process_.current_call = own_call;
  throw_if_given_up();
}

void Progress::throw_if_given_up() const {
  if (is_given_up_) throw std::runtime_error("the job has failed");
}

void Progress::look_for_hang() {
  const std::int64_t now = system::now_nanoseconds();
  if (!hang_watch_.wants_look(now)) return;
  // A short send needs no round of progress.
  std::uint64_t activity = busy_rounds_;
  for (const protocols::MessageRoute& route : process_.engine().routes()) activity += route.statistics.messages();
  const std::optional<std::string> occasion = hang_watch_.look(now, activity);
  if (!occasion) return;
  if (process_.job->timeline) process_.job->timeline->flush();
  report_hang(process_, *occasion);
}

void Progress::give_way() {
  if (process_.thread_level == MPI_THREAD_MULTIPLE || lock_.is_wanted()) return let_threads_in([] { sched_yield(); });
  sched_yield();
}

void Progress::relax(Idleness& idleness) {
  idleness.rounds = 0;
  throw_if_given_up();
  watch_for_hang();
  worker_->interrupt_slow_peers();
  const std::int64_t now = system::now_nanoseconds();
  if (idleness.since == 0) idleness.since = now;
  const std::int64_t waited = now - idleness.since;

  const bool is_crowded = process_.job->is_host_crowded;
  const bool has_threads = process_.thread_level == MPI_THREAD_MULTIPLE;
  // Waking takes tens of microseconds, which should be a small part of any wait that pays it.
  const std::int64_t before_sleeping = helper_ >= 0 ? 50 * microsecond
                                       : is_crowded ? 300 * microsecond
                                                    : 10 * millisecond;
  const bool would_yield = yields_at_once_ || waited >= 50 * microsecond;
  if (waited >= before_sleeping || (would_yield && now < avoids_yielding_until)) {
    // The timeout covers what no transport reports: a missed wake-up, or the work of another thread.
    const std::int64_t longest = has_threads ? 2 * millisecond : 100 * millisecond;
    sleep(std::clamp(waited / 8, has_threads ? 50 * microsecond : millisecond, longest));
  } else if (would_yield || lock_.is_wanted()) {
    give_way();
    const bool was_slow = system::now_nanoseconds() - now > millisecond;
    slow_yields = std::clamp(slow_yields + (was_slow ? 4 : -1), 0, 24);
    if (slow_yields == 24) avoids_yielding_until = now + 50 * millisecond;
    if (is_crowded && !has_threads && slow_yields == 0 && ++yields_since_sleep % 128 == 0) {
      stay_spread(*process_.launcher);
    }
  }
}

Progress::Watch Progress::listen() {
  // The background thread leaves this to whoever comes next, if the program has taken the lock from it.
  stop_listening();
  is_listening_ = true;
  Descriptors descriptors = no_descriptors;
  descriptors.back() = {helper_, POLLIN, 0};
  bool may_sleep = true;
  for (std::size_t index = 0; protocols::Transport * transport : process_.job->fabric.transports()) {
    const std::optional<int> descriptor = transport->begin_sleep();
    may_sleep &= descriptor.has_value();
    descriptors.at(index++) = {descriptor.value_or(-1), POLLIN, 0};
  }
  // Room may have come free in a full transport before its peer could see that this rank is asleep.
  return {descriptors, may_sleep ? worker_->prepare_for_sleep() : protocols::Sleep::not_at_all};
}

void Progress::stop_listening() {
  if (!std::exchange(is_listening_, false)) return;
  for (protocols::Transport* transport : process_.job->fabric.transports()) transport->end_sleep();
}

void Progress::sleep(std::int64_t nanoseconds) {
  // Of several threads, one listens to the transports and the others only doze.
  const bool listens = !std::exchange(has_sleeper_, true);
  Watch watch = listens ? listen() : Watch{};
  if (watch.sleep == protocols::Sleep::briefly) nanoseconds = std::min(nanoseconds, millisecond);
  const timespec timeout{0, nanoseconds};
  yields_since_sleep = 0;
  if (watch.sleep != protocols::Sleep::not_at_all) {
    let_threads_in([&] { ppoll(watch.descriptors.data(), watch.descriptors.size(), &timeout, nullptr); });
  } else {
    give_way();
  }
  if (!listens) return;
  stop_listening();
  has_sleeper_ = false;
}

}  // namespace verbatim::runtime
