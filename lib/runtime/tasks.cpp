#include "lib/runtime/tasks.hpp"

#include "lib/runtime/process.hpp"

namespace verbatim::runtime {

void Tasks::launch(Task& task) {
  task.done = false;
  process_.job->worker.add_obligation();
  advance(task);
}

/// A user's reduction operator may call MPI, or let other threads in. So a task that is running waits in a list that
/// nobody else sees, and is queued afterwards if something woke it meanwhile.
void Tasks::advance(Task& task) {
  protocols::List<Task> woken_meanwhile;
  task.woken_ = &woken_meanwhile;
  task.done = task.advance(process_);
  task.woken_ = &woken_;
  if (task.done) process_.job->worker.drop_obligation();
  if (woken_meanwhile.empty()) return;
  woken_meanwhile.remove(task);
  task.wake();
}

bool Tasks::advance(bool may_call_the_program) {
  protocols::List<Task> due;
  due.take_all(woken_);
  bool has_run = false;
  while (!due.empty()) {
    Task& task = due.front();
    due.remove(task);
    const bool may_run = may_call_the_program || !task.calls_the_program();
    may_run ? advance(task) : task.wake();
    has_run |= may_run;
  }
  return has_run;
}

}  // namespace verbatim::runtime
