// How a rank waits. With a core to itself it spins, and otherwise yields. After a while it sleeps until woken.
#include <poll.h>
#include <sched.h>

#include <algorithm>
#include <array>

#include "lib/objects/error.hpp"
#include "lib/runtime/hang_report.hpp"
#include "lib/runtime/process.hpp"
#include "lib/runtime/timeline.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/host_memory.hpp"
#include "lib/system/topology.hpp"

namespace verbatim::runtime {
namespace {

constexpr std::int64_t microsecond = 1000;
constexpr std::int64_t millisecond = 1000 * microsecond;

/// Beside a busy process, each yield gives away a whole time slice, while a sleeper is woken at once.
thread_local std::int64_t avoids_yielding_until = 0;
/// Rises with slow yields and falls with quick ones, since the job's own ranks also have their long turns.
thread_local int slow_yields = 0;

/// The kernel is slow to even out ranks that keep yielding to each other, and the fullest core sets their pace.
void stay_spread(const system::Launcher& launcher) {
  static const std::vector<int> ranks = system::ranks_on_this_host(launcher);
  system::move_to_dealt_cpu(std::ranges::lower_bound(ranks, launcher.rank()) - ranks.begin(), ranks.size());
}
thread_local unsigned yields_since_sleep = 0;

}  // namespace

void Request::cancel(Process& /*process*/) {
  objects::fail(MPI_ERR_REQUEST, "request is of a kind that cannot be cancelled; wait for it instead");
}

void Process::launch(Task& task) {
  task.done = task.advance(*this) == Task::Outcome::finished;
  if (!task.done) tasks_.push_back(task);
}

bool Process::advance_tasks() {
  // A user's reduction operator may call MPI.
  if (std::exchange(is_advancing_tasks_, true)) return false;
  bool moved = false;
  for (Task& task : tasks_) {
    const Task::Outcome outcome = task.advance(*this);
    moved |= outcome != Task::Outcome::stuck;
    if (outcome != Task::Outcome::finished) continue;
    task.done = true;
    tasks_.remove(task);
  }
  is_advancing_tasks_ = false;
  return moved;
}

void Process::adopt(Request& request) {
  if (request.is_idle()) return request.dispose(*this);
  orphans_.push_back(&request);
  // Sweeping only when their number has doubled keeps the cost of each constant.
  if (orphans_.size() < orphans_at_next_sweep_) return;
  progress();
  dispose_of_idle_orphans();
  orphans_at_next_sweep_ = 2 * orphans_.size() + 16;
}

void Process::dispose_of_idle_orphans() {
  const auto idle = std::ranges::partition(orphans_, [](const Request* request) { return !request->is_idle(); });
  for (Request* request : idle) request->dispose(*this);
  orphans_.erase(idle.begin(), idle.end());
}

void Process::let_threads_in(auto action) {
  const char* own_call = current_call;
  lock.without(action);
  current_call = own_call;
}

void Process::look_for_hang() {
  const std::int64_t now = system::now_nanoseconds();
  if (!hang_watch_.wants_look(now)) return;
  // A short send needs no round of progress.
  std::uint64_t activity = busy_rounds_;
  for (const protocols::Route& route : engine->routes()) activity += route.statistics.messages();
  const std::optional<std::string> occasion = hang_watch_.look(now, activity);
  if (!occasion) return;
  if (timeline) timeline->flush();
  report_hang(*this, *occasion);
}

void Process::give_way() {
  let_threads_in([] { sched_yield(); });
}

void Process::relax(Idleness& idleness) {
  idleness.rounds = 0;
  watch_for_hang();
  const std::int64_t now = system::now_nanoseconds();
  if (idleness.since == 0) idleness.since = now;
  const std::int64_t waited = now - idleness.since;

  // Waking takes tens of microseconds, which should be a small part of any wait that pays it.
  const std::int64_t before_sleeping = is_crowded_ ? 300 * microsecond : 10 * millisecond;
  const bool would_yield = yields_at_once_ || waited >= 50 * microsecond;
  if (waited >= before_sleeping || (would_yield && now < avoids_yielding_until)) {
    // The timeout covers what no transport reports: a missed wake-up, or the work of another thread.
    const std::int64_t longest = lock.is_in_use() ? 2 * millisecond : 100 * millisecond;
    sleep(std::clamp(waited / 8, lock.is_in_use() ? 50 * microsecond : millisecond, longest));
  } else if (would_yield || lock.is_wanted()) {
    give_way();
    const bool was_slow = system::now_nanoseconds() - now > millisecond;
    slow_yields = std::clamp(slow_yields + (was_slow ? 4 : -1), 0, 24);
    if (slow_yields == 24) avoids_yielding_until = now + 50 * millisecond;
    if (is_crowded_ && !lock.is_in_use() && slow_yields == 0 && ++yields_since_sleep % 128 == 0) stay_spread(*launcher);
  } else {
    let_threads_in([] {});
  }
}

void Process::sleep(std::int64_t nanoseconds) {
  // Of several threads, one listens to the transports and the others only doze.
  const bool listens = !std::exchange(has_sleeper_, true);
  std::array<pollfd, 2> descriptors{};
  std::size_t count = 0;
  bool may_sleep = true;
  if (listens) {
    for (protocols::Transport* transport : fabric->transports()) {
      const std::optional<int> descriptor = transport->begin_sleep();
      may_sleep &= descriptor.has_value();
      descriptors.at(count++) = {descriptor.value_or(-1), POLLIN, 0};
    }
    // Room may have come free in a full transport before its peer could see that this rank is asleep.
    if (engine->has_work()) nanoseconds = std::min(nanoseconds, millisecond);
  }
  const timespec timeout{0, nanoseconds};
  yields_since_sleep = 0;
  if (may_sleep) {
    let_threads_in([&] { ppoll(descriptors.data(), count, &timeout, nullptr); });
  } else {
    give_way();
  }
  if (!listens) return;
  for (protocols::Transport* transport : fabric->transports()) transport->end_sleep();
  has_sleeper_ = false;
}

}  // namespace verbatim::runtime
