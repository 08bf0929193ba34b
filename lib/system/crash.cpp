#include "lib/system/crash.hpp"

#include <execinfo.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "lib/system/files.hpp"

namespace verbatim::system {
namespace {

/// The first line for each signal, made beforehand, since a handler must not allocate.
std::array<const std::string*, NSIG> crash_headings;

void on_crash(int signal) {
  write_all(STDERR_FILENO, *crash_headings[signal]);
  std::array<void*, 64> frames;
  const int depth = ::backtrace(frames.data(), frames.size());
  // The first two are this handler, and the kernel's way into it.
  constexpr int own = 2;
  if (depth > own) ::backtrace_symbols_fd(frames.data() + own, depth - own, STDERR_FILENO);
  // A program's later handler may have passed the signal on to this one.
  std::signal(signal, SIG_DFL);
  ::raise(signal);
}

/// A stack that has overflowed has no room for a handler. This one costs nothing until it is used.
void provide_spare_stack() {
  constexpr std::size_t size = 128 << 10;
  stack_t stack{};
  if (::sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  stack = {::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0), 0, size};
  if (stack.ss_sp != MAP_FAILED) ::sigaltstack(&stack, nullptr);
}

}  // namespace

void trace_crashes(const std::string& who) {
  // The first call loads the unwinder.
  void* frame = nullptr;
  ::backtrace(&frame, 1);
  provide_spare_stack();
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    struct sigaction action{};
    if (::sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    crash_headings[signal] = new std::string("verbatim: " + who + " has crashed (" + ::strsignal(signal) + ") in:\n");
    action.sa_handler = on_crash;
    action.sa_flags = SA_ONSTACK;
    ::sigaction(signal, &action, nullptr);
  }
}

}  // namespace verbatim::system
