#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "lib/objects/error.hpp"
#include "lib/runtime/check.hpp"
#include "lib/runtime/counters.hpp"
#include "lib/runtime/hang_report.hpp"
#include "lib/runtime/process.hpp"
#include "lib/runtime/teams.hpp"
#include "lib/runtime/timeline.hpp"
#include "lib/runtime/window.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::runtime {
namespace {

bool is_drained(const SendBuffer& buffer) { return buffer.has_sent(buffer.messages()); }

}  // namespace

void Process::close_world() {
  // The standard lets these callbacks use all of MPI.
  self->attributes.clear(*self);
  world->attributes.clear(*world);

  is_leaving_ = !has_opened_session_;
  if (settle(has_opened_session_)) {
    settle();
    requests.orphans.dispose_of_idle(*this);
    if (open_sessions_ == 0) {
      std::erase_if(requests.send_buffers, [](const auto& entry) { return is_drained(*entry.second); });
    }
  } else {
    end_job();
  }
  is_leaving_ = false;
  handles.withdraw(*world);
  handles.withdraw(*self);
  world_stage = Stage::finished;
  open_sessions_ == 0 ? refuse_calls() : leave_call();
}

void Process::close_session(const objects::Session& session) {
  // Afterwards the program may reuse the memory of the session's attached buffers and freed requests.
  const auto is_of_session = [&](const auto& entry) {
    const auto* communicator = dynamic_cast<const objects::Communicator*>(entry.first);
    return entry.first == &session || (communicator && communicator->session.get() == &session);
  };
  progress.wait_until([&] {
    requests.orphans.dispose_of_idle(*this);
    std::erase_if(requests.send_buffers,
                  [&](const auto& entry) { return is_of_session(entry) && is_drained(*entry.second); });
    return !requests.orphans.has_any_in(session) && std::ranges::none_of(requests.send_buffers, is_of_session);
  });
  // No later call may come to send on what is queued.
  const auto is_last = [&] { return open_sessions_ == 1 && world_stage != Stage::running; };
  progress.wait_until([&] { return !is_last() || engine().is_quiet(); });
  is_last() ? refuse_calls() : leave_call();
  --open_sessions_;
}

/// Nothing is open any more.
void Process::refuse_calls() {
  plain_sizes = {};
  stage = Stage::finished;
  if (!job) return;
  leave_call();
  if (std::exchange(has_exit_handler_, true)) return;
  const auto handler = [](int status, void* process) {
    // A rank that has failed must not wait for the others. Its launcher ends them.
    if (status == 0) static_cast<Process*>(process)->end_job_at_exit();
  };
  if (on_exit(handler, this) != 0) throw std::bad_alloc();
}

void Process::end_job_at_exit() {
  if (getpid() != starter_) return;
  const Lock::Guard guard(lock);
  // If something is open, a later exit handler may close it, and so register this one again.
  has_exit_handler_ = false;
  if (stage == Stage::running) return;
  std::fflush(nullptr);
  current_call = "exit";
  try {
    is_leaving_ = true;
    // A rank that wants the job to go on is in an MPI_Finalize, for which this one has had no MPI_Init.
    while (settle()) settle();
    end_job();
    is_leaving_ = false;
  } catch (const std::exception& error) {
    abort(1, objects::text_of("at exit: ", error.what()));
  }
}

/// A barrier over the job, which returns whether any rank wants the job to go on. After one, every envelope has
/// arrived, and so every match has been made. After a second, every matched transfer has ended.
bool Process::settle(bool wants_job) {
  const auto finish_own_part = [&] {
    while (progress.step()) {
    }
    progress.wait_until([&] { return engine().is_quiet(); });
  };
  // A launcher may end a job whose barrier lasts minutes, so the long wait is on our own transports.
  protocols::Completion all_here;
  finish_own_part();
  job->barrier.enter(all_here, wants_job);
  progress.wait_until([&] { return all_here.done; });
  finish_own_part();
  launcher->barrier([&] {
    progress.throw_if_given_up();
    progress.watch_for_hang();
    return progress.step();
  });
  return job->barrier.any_voted();
}

/// Follows one `settle`. Only after the second may unmatched messages and their memory go.
void Process::end_job() {
  if (std::unique_ptr<Background> thread = std::move(background)) lock.without([&] { thread.reset(); });
  progress.stop_listening();
  settle();
  if (settings.stats) print_counters(*job, launcher->rank());
  if (settings.stats) print_board_counters(*job, launcher->rank());
  if (settings.report_unreceived) report_unreceived(*this);
  if (job->check) job->check->finish(engine());
  if (job->timeline) job->timeline->finish();
  past_counts.resize(counters().size());
  for (std::size_t index = 0; index < past_counts.size(); ++index) past_counts[index] += counters()[index].read(*job);

  requests.orphans.dispose_of_idle(*this);
  Window::abandon_all(handles);
  world->teams.reset();
  job.reset();
  requests.send_buffers.clear();
  requests.spare_schedules.clear();
  launcher->finalize();
  has_left_launcher_ = true;
}

void Process::fail_job(const std::string& message) {
  if (!launcher || !launcher->on_fault) abort(1, message);
  launcher->on_fault(message.c_str());
  progress.give_up();
  plain_sizes = {};
  stage = Stage::finished;
}

void Process::abort(int exit_status, std::string_view message) {
  const std::string who =
      launcher ? objects::text_of("rank ", launcher->rank(), " on ", system::host_name(), ": ") : "";
  std::fflush(nullptr);
  if (job && job->timeline) job->timeline->flush();
  system::warn(who + std::string(message));
  if (launcher && !has_left_launcher_) launcher->abort(exit_status);
  _exit(exit_status);
}

}  // namespace verbatim::runtime
