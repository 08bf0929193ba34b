#pragma once

#include "lib/runtime/request.hpp"

namespace verbatim::runtime {

/// Advances the tasks that have been woken. Idle ones cost nothing.
class Tasks {
 public:
  explicit Tasks(Process& process) : process_(process) {}

  /// Runs the task's first steps now, and the rest as the rank makes progress.
  void launch(Task& task);
  bool has_woken() const { return !woken_.empty(); }
  /// Returns whether any ran. Without `may_call_the_program`, those that would stay woken.
  bool advance(bool may_call_the_program);

 private:
  void advance(Task& task);

  Process& process_;
  protocols::List<Task> woken_;
};

}  // namespace verbatim::runtime
