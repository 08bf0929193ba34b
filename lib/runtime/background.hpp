// The thread that makes progress while the program is outside MPI. It is always in one of three states:
//
// - parked: asleep with no timeout, until the program leaves MPI with work under way, or a peer interrupts;
// - watching: the program has been polling by itself, so the thread looks again after a pause that doubles;
// - serving: the program is away, so the thread polls, and sleeps on the transports in between.
#pragma once

#include <fenv.h>

#include <atomic>
#include <cstdint>
#include <optional>

#include "lib/runtime/progress.hpp"
#include "lib/system/service_thread.hpp"

namespace verbatim::runtime {

class Background {
 public:
  explicit Background(Process& process);

  /// The program is leaving MPI, and the rank has obligations. It holds the lock.
  void hand_over();

 private:
  void run(int stop);
  /// Each returns false once the thread is to stop.
  bool park();
  bool wait_for_absence();
  bool sleep(const Progress::Descriptors& descriptors, std::optional<std::int64_t> nanoseconds);
  bool nap(std::int64_t nanoseconds);

  enum class Next { park, watch, stop };
  Next serve();
  bool drain();

  Process& process_;
  Progress::Descriptors interrupts_;
  /// The program's rounding and flushing, under which a reduction must give the same bits here.
  femode_t floating_point_mode_{};
  /// Whether the thread will take the lock again without being woken.
  std::atomic<bool> is_watching_ = false;
  system::Alert alert_;

  // The thread's own
  int stop_ = -1;
  std::int64_t pause_ = 0;
  Lock::Holder* holder_ = nullptr;

  system::ServiceThread thread_;
};

}  // namespace verbatim::runtime
