// Flushes, locks and unlocks. Each begins when it is made, and is polled until it has ended.
//
// Locking all ranks is one claim, as a reader of rank 0's `LockName::all`. So an exclusive lock first becomes a writer
// there, and then takes its target's lock. It does not keep either while it waits long for the other, since that would
// hold up ranks that conflict with no open epoch. A shared lock needs only the target's.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>
#include <vector>

#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {

/// Orders this rank's stores to mapped memory before its later loads.
[[gnu::always_inline]] inline void fence_memory() {
#ifdef __SANITIZE_THREAD__
  __sync_synchronize();
#else
  std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
}

/// Waits for the operations that had started when it was made, whatever other threads start later.
class Flush {
 public:
  enum class Depth { origin, target };
  Flush(Window& window, int rank, Depth depth);
  bool poll();

 private:
  Depth depth_;
  std::vector<std::pair<Target*, std::uint64_t>> awaited_;
};

class Locking final : private Work {
 public:
  /// With `no_check`, the program vouches that no other lock conflicts.
  Locking(Window& window, int rank, bool is_exclusive, bool no_check);
  ~Locking() { window_.worker.unschedule(*this); }
  bool poll();

 private:
  void acquire(LockRequest& lock);
  /// Lets go of the lock that it has, once its patience has run out.
  void advance() override;

  Window& window_;
  int rank_;
  bool is_exclusive_;
  Epochs::Hold& hold_;
  LockRequest* awaited_ = nullptr;
  LockRequest* other_ = nullptr;
  std::int64_t patience_ = first_patience;
  std::int64_t deadline_ = 0;
};

class Unlocking {
 public:
  Unlocking(Window& window, int rank);
  bool poll();

 private:
  Window& window_;
  int rank_;
  Epochs::Hold& hold_;
  Flush flush_;
};

}  // namespace verbatim::protocols::rma
