#include "tools/mpiexec/signals.hpp"

#include <sys/signalfd.h>

#include <csignal>
#include <cstring>

#include "lib/system/errors.hpp"

namespace verbatim::tools {

system::Descriptor catch_signals(std::initializer_list<int> signals) {
  sigset_t caught;
  ::sigemptyset(&caught);
  for (const int signal : signals) {
    // What the caller chose to ignore, as nohup does, stays ignored.
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) ::sigaddset(&caught, signal);
  }
  ::signal(SIGCHLD, SIG_DFL);
  ::sigaddset(&caught, SIGCHLD);
  ::sigprocmask(SIG_BLOCK, &caught, nullptr);
  system::Descriptor descriptor(::signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor) system::throw_errno("cannot catch signals");
  return descriptor;
}

std::string describe_signal(int signal) {
  return "signal " + std::to_string(signal) + " (" + ::strsignal(signal) + ')';
}

}  // namespace verbatim::tools
