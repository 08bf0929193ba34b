// The one lock around a rank's state, for the program's threads and the background thread.
//
// An atomic instruction would cost a short message more than all the rest. So the lock is biased: the thread that keeps
// using it only marks itself as inside, with plain stores. Any other thread first revokes the bias, with a `membarrier`
// that makes those stores visible. From then on it is a mutex, until one thread has again taken it often enough.
#pragma once

#include <atomic>
#include <climits>
#include <map>
#include <mutex>

namespace verbatim::runtime {

/// Recursive, since callbacks may call MPI.
class Lock {
 public:
  /// What the lock knows of one thread. Only that thread writes it.
  struct Holder {
    const void* thread = nullptr;
    /// How often it has entered. The sign bit is set while it holds the mutex.
    std::atomic<int> depth = 0;
    std::atomic<bool> is_in_brief_section = false;
  };

  class Guard {
   public:
    [[gnu::always_inline]] explicit Guard(Lock& lock) : lock_(lock), holder_(lock.acquire()) {}
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    [[gnu::always_inline]] ~Guard() { lock_.release(holder_); }

   private:
    Lock& lock_;
    Holder& holder_;
  };

  /// The kernel does its part soonest while the process has one thread. Until then the lock is a mutex.
  void allow_bias();

  [[gnu::always_inline]] Holder& acquire() {
    Holder* holder = bias_.load(std::memory_order_acquire);
    if (holder->thread != __builtin_thread_pointer()) [[unlikely]]
      return acquire_slowly();
    const int depth = holder->depth.load(std::memory_order_relaxed);
    holder->depth.store(depth + 1, std::memory_order_relaxed);
    if (is_still_biased_to(holder)) [[likely]]
      return *holder;
    holder->depth.store(depth, std::memory_order_release);
    return acquire_slowly();
  }

  [[gnu::always_inline]] void release(Holder& holder) {
    const int depth = holder.depth.load(std::memory_order_relaxed) - 1;
    holder.depth.store(depth, std::memory_order_release);
    if (depth == holds_mutex) [[unlikely]]
      unlock(holder);
  }

  /// Runs `action` under the lock if that is biased to this thread, and returns what it does; otherwise false. It is
  /// the cheapest way in, for an action that neither throws, waits nor calls the program.
  [[gnu::always_inline]] bool try_briefly(auto action) {
    Holder* holder = bias_.load(std::memory_order_acquire);
    if (holder->thread != __builtin_thread_pointer()) return false;
    holder->is_in_brief_section.store(true, std::memory_order_relaxed);
    const bool result = is_still_biased_to(holder) && action();
    holder->is_in_brief_section.store(false, std::memory_order_release);
    return result;
  }

  /// For the background thread, which never waits for the program, and never earns the bias. Null if it is held.
  Holder* try_acquire();

  /// Whether another thread waits for it.
  bool is_wanted() const { return waiting_.load(std::memory_order_relaxed) > 0; }

  /// Lets other threads in while `action` runs, however deeply this one holds the lock.
  void without(const auto& action) {
    Holder& holder = own_holder();
    const int depth = release_wholly(holder);
    action();
    reacquire(holder, depth);
  }

  /// In the child of a `fork` that was made under the lock. The other threads are gone, whatever they were doing.
  void forget_other_threads();

 private:
  static constexpr int holds_mutex = INT_MIN;

  [[gnu::always_inline]] bool is_still_biased_to(const Holder* holder) const {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    return bias_.load(std::memory_order_acquire) == holder;
  }
  Holder& own_holder();
  Holder& acquire_slowly();
  void lock_mutex(Holder& holder);
  void unlock(Holder& holder);
  Holder* suspend_bias();
  int release_wholly(Holder& holder);
  void reacquire(Holder& holder, int depth);

  Holder nobody_;
  std::atomic<Holder*> bias_ = &nobody_;
  std::atomic<int> waiting_ = 0;
  std::mutex mutex_;

  // Guarded by the mutex
  bool allows_bias_ = false;
  const Holder* last_holder_ = nullptr;
  unsigned streak_ = 0;
  /// Rises each time that the program's threads take the bias from each other.
  unsigned streak_for_bias_ = 1;

  /// They are never removed, since another thread may be looking at one. A new thread may inherit a dead one's.
  std::map<const void*, Holder> holders_;
  std::mutex holders_mutex_;
};

}  // namespace verbatim::runtime
