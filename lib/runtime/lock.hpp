// The one lock around a rank's state. A program that asks for less than `MPI_THREAD_MULTIPLE` never takes it.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <utility>

namespace verbatim::runtime {

/// Recursive, since callbacks may call MPI.
class Lock {
 public:
  /// Takes the lock for one call, if it is in use.
  class Guard {
   public:
    explicit Guard(Lock& lock) : lock_(lock.is_in_use() ? &lock : nullptr) {
      if (lock_) [[unlikely]]
        lock_->acquire();
    }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;
    ~Guard() {
      if (lock_) [[unlikely]]
        lock_->release();
    }

   private:
    Lock* lock_;
  };

  bool is_in_use() const { return is_in_use_.load(std::memory_order_relaxed); }
  void set_in_use(bool is_in_use) { is_in_use_ = is_in_use; }
  bool is_wanted() const { return waiting_.load(std::memory_order_relaxed) > 0; }

  /// Lets other threads in while `action` runs, however deeply this one holds the lock.
  template <class Action>
  void without(Action action) {
    if (!is_in_use()) return action();
    const int depth = std::exchange(depth_, 1);
    release();
    action();
    acquire();
    depth_ = depth;
  }

 private:
  [[gnu::noinline]] void acquire() {
    if (owner_.load(std::memory_order_relaxed) != std::this_thread::get_id()) {
      if (!mutex_.try_lock()) {
        ++waiting_;
        mutex_.lock();
        --waiting_;
      }
      owner_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    }
    ++depth_;
  }

  [[gnu::noinline]] void release() {
    if (--depth_ > 0) return;
    owner_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }

  // Before `MPI_Init`, any thread may make the calls that are allowed then.
  std::atomic<bool> is_in_use_ = true;
  std::mutex mutex_;
  std::atomic<std::thread::id> owner_;
  std::atomic<int> waiting_ = 0;
  int depth_ = 0;
};

}  // namespace verbatim::runtime
