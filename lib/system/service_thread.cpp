#include "lib/system/service_thread.hpp"

#include <sys/eventfd.h>

#include <csignal>

#include "lib/system/errors.hpp"

namespace verbatim::system {
namespace {

/// A new thread starts with its creator's mask.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

Alert::Alert() : counter_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!counter_) throw_errno("cannot make an eventfd");
}

void Alert::raise() { ::eventfd_write(counter_.get(), 1); }

void Alert::clear() {
  eventfd_t count = 0;
  ::eventfd_read(counter_.get(), &count);
}

ServiceThread::ServiceThread(std::function<void(int stop)> body) {
  const SignalsBlocked blocked;
  thread_ = std::thread(std::move(body), stop_.descriptor());
}

ServiceThread::~ServiceThread() {
  stop_.raise();
  thread_.join();
}

void run_detached(std::function<void()> body) {
  const SignalsBlocked blocked;
  std::thread(std::move(body)).detach();
}

}  // namespace verbatim::system
