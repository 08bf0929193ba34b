#pragma once

#include <functional>
#include <thread>

#include "lib/system/descriptor.hpp"

namespace verbatim::system {

/// A descriptor that is readable from `raise` until `clear`.
class Alert {
 public:
  Alert();

  int descriptor() const { return counter_.get(); }
  void raise();
  void clear();

 private:
  Descriptor counter_;
};

/// A thread that sleeps on descriptors, and takes none of the program's signals.
class ServiceThread {
 public:
  /// `body` must return once the descriptor that it is given becomes readable.
  explicit ServiceThread(std::function<void(int stop)> body);
  ~ServiceThread();

 private:
  Alert stop_;
  std::thread thread_;
};

/// Runs `body` on such a thread, which nobody waits for.
void run_detached(std::function<void()> body);

}  // namespace verbatim::system
