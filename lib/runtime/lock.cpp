#include "lib/runtime/lock.hpp"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace verbatim::runtime {

namespace {

thread_local Lock::Holder* this_threads_holder = nullptr;

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

bool is_inside(const Lock::Holder& holder) {
  return holder.depth.load(std::memory_order_acquire) != 0 ||
         holder.is_in_brief_section.load(std::memory_order_acquire);
}

}  // namespace

void Lock::allow_bias() {
  // The caller holds the lock: by the mutex, unless this has been called before.
  if (!allows_bias_) allows_bias_ = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

Lock::Holder& Lock::own_holder() {
  if (this_threads_holder) return *this_threads_holder;
  const std::scoped_lock guard(holders_mutex_);
  const auto [entry, is_new] = holders_.try_emplace(__builtin_thread_pointer());
  if (is_new) entry->second.thread = entry->first;
  return *(this_threads_holder = &entry->second);
}

/// Returns the holder that had it. That one can no longer enter unseen, but may be inside.
Lock::Holder* Lock::suspend_bias() {
  Holder* biased = bias_.exchange(&nobody_);
  if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
    // The program has forbidden the call since. No processor keeps a store to itself for this long.
    allows_bias_ = false;
    for (int nap = 0; nap < 10; ++nap) usleep(1000);
  }
  return biased;
}

void Lock::lock_mutex(Holder& holder) {
  if (!mutex_.try_lock()) {
    ++waiting_;
    mutex_.lock();
    --waiting_;
  }
  if (const Holder* biased = bias_.load(); biased == &nobody_ || biased == &holder) return;
  ++waiting_;
  const Holder* biased = suspend_bias();
  for (int looks = 0; is_inside(*biased); ++looks) looks < 100 ? sched_yield() : usleep(100);
  --waiting_;
  streak_for_bias_ = std::clamp(4 * streak_for_bias_, 64U, 1U << 20);
}

Lock::Holder& Lock::acquire_slowly() {
  Holder& holder = own_holder();
  if (const int depth = holder.depth.load(std::memory_order_relaxed); depth != 0) {
    holder.depth.store(depth + 1, std::memory_order_relaxed);
    return holder;
  }
  lock_mutex(holder);
  streak_ = std::exchange(last_holder_, &holder) == &holder ? streak_ + 1 : 1;
  if (allows_bias_ && streak_ >= streak_for_bias_) {
    holder.depth.store(1, std::memory_order_relaxed);
    bias_.store(&holder);
    mutex_.unlock();
  } else {
    holder.depth.store(holds_mutex + 1, std::memory_order_relaxed);
  }
  return holder;
}

Lock::Holder* Lock::try_acquire() {
  Holder& holder = own_holder();
  if (is_wanted() || is_inside(*bias_.load()) || !mutex_.try_lock()) return nullptr;
  if (bias_.load() != &nobody_) {
    if (Holder* biased = suspend_bias(); is_inside(*biased)) {
      bias_.store(biased);
      mutex_.unlock();
      return nullptr;
    }
  }
  holder.depth.store(holds_mutex + 1, std::memory_order_relaxed);
  return &holder;
}

void Lock::unlock(Holder& holder) {
  holder.depth.store(0, std::memory_order_release);
  mutex_.unlock();
}

int Lock::release_wholly(Holder& holder) {
  const int depth = holder.depth.load(std::memory_order_relaxed);
  holder.depth.store(0, std::memory_order_release);
  if (depth < 0) mutex_.unlock();
  return depth & INT_MAX;
}

/// This does not count toward the bias, since a thread that waits in MPI is no reason to slow the others.
void Lock::reacquire(Holder& holder, int depth) {
  holder.depth.store(depth, std::memory_order_relaxed);
  if (is_still_biased_to(&holder)) return;
  holder.depth.store(0, std::memory_order_release);
  lock_mutex(holder);
  holder.depth.store(holds_mutex + depth, std::memory_order_relaxed);
}

void Lock::forget_other_threads() {
  std::construct_at(&mutex_);
  std::construct_at(&holders_mutex_);
  waiting_ = 0;
  bias_ = &nobody_;
  allows_bias_ = false;
  own_holder().depth &= INT_MAX;
}

}  // namespace verbatim::runtime
