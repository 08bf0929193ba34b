#pragma once

namespace verbatim::protocols {

/// Is told when a `Completion` that names it becomes done.
class Waiter {
 public:
  /// Runs in the midst of the worker's progress. So it takes note, and leaves the operation in place.
  virtual void wake() = 0;

 protected:
  ~Waiter() = default;
};

/// The end of an operation. Whoever waits for it either reads `done`, or sets `waiter` and is woken.
struct Completion {
  bool done = false;
  Waiter* waiter = nullptr;

  void complete() {
    done = true;
    if (waiter) waiter->wake();
  }
};

}  // namespace verbatim::protocols
