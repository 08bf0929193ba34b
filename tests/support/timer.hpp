#pragma once

#include <sys/time.h>

#include <csignal>
#include <cstdlib>

namespace verbatim::tests {

/// Signals this process from now on, as a program's own timer may. Each signal ends any system call that is waiting.
inline void interrupt_every(suseconds_t microseconds) {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  const itimerval timer{{0, microseconds}, {0, microseconds}};
  if (sigaction(SIGALRM, &action, nullptr) != 0 || setitimer(ITIMER_REAL, &timer, nullptr) != 0) std::abort();
}

}  // namespace verbatim::tests
