#include "lib/io/activity.hpp"

#include "lib/io/disk_thread.hpp"
#include "lib/objects/device_buffers.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/text.hpp"

namespace verbatim::io {

Activity::Activity(runtime::Process& rank, const std::string& file_name, std::int64_t bytes)
    : process(rank),
      call_(rank.current_call),
      file_name_(file_name),
      bytes_(bytes),
      disk_{.waiter = this},
      is_traced_(rank.job->timeline != nullptr),
      began_(is_traced_ ? system::now_nanoseconds() : 0) {}

void Activity::run(Steps steps) {
  is_blocking_ = true;
  call(steps);
  while (!advance(process)) {
    // The hang report finds it by its handle.
    process.handles.lend<Request>(*this);
    process.progress.wait_until(std::ref(awaited_));
    awaited_ = nullptr;
  }
}

void Activity::launch(Steps steps) {
  call(steps);
  process.progress.launch(*this);
}

bool Activity::advance(runtime::Process& /*process*/) {
  needs_program_ = false;
  while (!stack_.empty()) {
    if (needs_program_ || (awaited_ && !awaited_())) return false;
    awaited_ = nullptr;
    const std::coroutine_handle<> innermost = stack_.back().handle;
    innermost.resume();
    if (!innermost.done()) continue;
    innermost.destroy();
    stack_.pop_back();
  }
  if (is_traced_) process.job->timeline->on_file_call(call_, file_name_, bytes_, began_, disk_times_);
  return true;
}

Activity::Pause Activity::call(Steps steps) {
  stack_.push_back(steps);
  return {};
}

Activity::Pause Activity::until(const char* what, std::function<bool()> condition) {
  awaited_text_ = what;
  awaited_ = std::move(condition);
  return {};
}

void Activity::prepare(runtime::BorrowedSchedule& schedule, int tag) {
  schedule->clear();
  schedule->set_tag(tag);
  schedule->set_waiter(*this);
}

Activity::Pause Activity::until_done(runtime::BorrowedSchedule& schedule) {
  schedule->rewind();
  return until("the other ranks", [this, &schedule] { return schedule->advance(process.engine()); });
}

void Activity::attempt(const std::function<void()>& action) {
  try {
    objects::with_memory_for("a file's buffers", [&] { objects::with_device(action); });
  } catch (const objects::Error& error) {
    if (!failure) failure = error;
  }
}

Activity::Pause Activity::on_disk(std::function<void()> work) {
  const auto attempt_work = [this](const std::function<void()>& action) {
    const std::int64_t began = is_traced_ ? system::now_nanoseconds() : 0;
    attempt(action);
    if (is_traced_) disk_times_.push_back({began, system::now_nanoseconds()});
  };
  if (!is_blocking_) {
    run_on_disk_thread(
        process, [attempt_work, action = std::move(work)] { attempt_work(action); }, disk_, is_on_stream);
    return until("the disk", [this] { return disk_.done; });
  }
  // Meanwhile the background thread moves the rank's messages, as if the program had left MPI.
  process.leave_call();
  process.lock.without([&] { attempt_work(work); });
  process.current_call = call_;
  return {};
}

Activity::Pause Activity::for_program() {
  needs_program_ = !is_blocking_;
  wake();
  return {};
}

std::string Activity::describe_wait() const {
  if (!awaited_) return {};
  return objects::text_of(call_, bytes_ < 0 ? "" : objects::text_of(" of ", bytes_, " bytes"), " on file ",
                          system::quoted_text(file_name_), ", which waits for ", awaited_text_);
}

}  // namespace verbatim::io
