#pragma once

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <vector>

namespace verbatim::tests {

/// Like a thread between the report of its discard and the discard itself, this one is in the kernel, and not
/// interruptibly: it is the parent of a vfork. Once released it spins, and never sleeps.
class HeldThread {
 public:
  HeldThread() {
    while (stage_ != Stage::held) ::usleep(1000);
  }
  ~HeldThread() {
    stage_ = Stage::ending;
    thread_.join();
  }

  void release() { stage_ = Stage::released; }

 private:
  enum class Stage { starting, held, released, ending };

  static int hold(void* self) {
    auto& stage = static_cast<HeldThread*>(self)->stage_;
    for (stage = Stage::held; stage == Stage::held;) ::usleep(1000);
    return 0;
  }

  void run() {
    const pid_t child = ::clone(hold, stack_.data() + stack_.size(), CLONE_VM | CLONE_VFORK | SIGCHLD, this);
    while (stage_ != Stage::ending) {
    }
    ::waitpid(child, nullptr, 0);
  }

  std::atomic<Stage> stage_ = Stage::starting;
  std::vector<std::byte> stack_ = std::vector<std::byte>(256U << 10U);
  std::thread thread_{&HeldThread::run, this};
};

}  // namespace verbatim::tests
