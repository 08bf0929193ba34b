// An operation on a file is written once, as a coroutine, and runs in either of two ways. A blocking call runs it on
// the caller's thread, system calls included. A nonblocking call makes it a task, whose system calls go to the disk
// thread.
#pragma once

#include <coroutine>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/runtime/collective.hpp"
#include "lib/runtime/timeline.hpp"

namespace verbatim::io {

/// What such a coroutine returns. The `Activity` that runs it destroys it, since GCC 12 may destroy a temporary in a
/// `co_await` twice. It awaits only what that activity gives it.
struct [[nodiscard]] Steps {
  struct promise_type {
    Steps get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { throw; }
  };

  std::coroutine_handle<> handle;
};

class Activity : public runtime::Task {
 public:
  /// `bytes` is for reports, and negative if it moves no data.
  Activity(runtime::Process& rank, const std::string& file_name, std::int64_t bytes);

  void run(Steps steps);
  void launch(Steps steps);

  // What the steps can await
  using Pause = std::suspend_always;
  Pause call(Steps steps);
  /// Whatever makes the condition hold must wake this. `what` is for the hang report.
  Pause until(const char* what, std::function<bool()> condition);
  Pause until_done(runtime::BorrowedSchedule& schedule);
  /// Runs without the rank's lock. An error becomes `failure`.
  Pause on_disk(std::function<void()> work);
  /// The steps go on in a thread of the program's, where they may call it back.
  Pause for_program();

  /// Makes an empty schedule whose messages wake this.
  void prepare(runtime::BorrowedSchedule& schedule, int tag);
  /// An error of the action's becomes `failure`.
  void attempt(const std::function<void()>& action);

  runtime::Process& process;
  /// A pipe may keep its system call waiting for any time.
  bool is_on_stream = false;
  /// The first error. The steps go on after it, since other ranks may be waiting for them.
  std::optional<objects::Error> failure;

 private:
  bool advance(runtime::Process& /*process*/) final;
  bool calls_the_program() const final { return needs_program_; }
  std::string describe_wait() const final;

  const char* call_;
  const std::string& file_name_;
  std::int64_t bytes_;
  bool is_blocking_ = false;
  bool needs_program_ = false;
  std::vector<Steps> stack_;
  std::function<bool()> awaited_;
  const char* awaited_text_ = "";
  protocols::Completion disk_;

  bool is_traced_;
  std::int64_t began_;
  std::vector<runtime::Timeline::Interval> disk_times_;
};

/// Lets activities through one at a time, in the order in which they came.
class Turns {
 public:
  Activity::Pause take(Activity& activity) {
    queue_.push_back(&activity);
    return activity.until("an earlier access", [this, &activity] { return queue_.front() == &activity; });
  }
  void pass() {
    queue_.pop_front();
    if (!queue_.empty()) queue_.front()->wake();
  }

 private:
  std::deque<Activity*> queue_;
};

}  // namespace verbatim::io
