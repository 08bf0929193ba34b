#include "protocols/rma/passive.hpp"

namespace verbatim::protocols::rma {

Flush::Flush(Window& window, int rank, Depth depth) : depth_(depth) {
  if (rank == all_ranks) {
    for (Target& target : window.unflushed) awaited_.emplace_back(&target, target.started());
  } else if (Target& target = window.target(rank); !target.is_flushed()) {
    awaited_.emplace_back(&target, target.started());
  }
}

bool Flush::poll() {
  std::erase_if(awaited_, [&](const auto& entry) {
    const auto [target, number] = entry;
    return depth_ == Depth::origin ? target->has_ended(number) : target->flush(number);
  });
  if (!awaited_.empty()) return false;
  if (depth_ == Depth::target) fence_memory();
  return true;
}

Locking::Locking(Window& window, int rank, bool is_exclusive, bool no_check)
    : window_(window), rank_(rank), is_exclusive_(is_exclusive), hold_(window.epochs.begin_lock(rank)) {
  if (no_check) return;
  if (rank != all_ranks) awaited_ = &hold_.window.emplace(window.target(rank), LockName::window);
  if (rank == all_ranks || is_exclusive)
    other_ = std::exchange(awaited_, &hold_.all.emplace(window.target(0), LockName::all));
  acquire(*awaited_);
}

void Locking::acquire(LockRequest& lock) {
  if (lock.name() == LockName::window) return lock.acquire(is_exclusive_ ? LockMode::exclusive : LockMode::reader);
  // Whoever waits to lock all may be waiting for a lock that this rank holds, so this rank must not wait behind it.
  lock.acquire(is_exclusive_ ? LockMode::writer : LockMode::reader, /*barges=*/window_.epochs.holds_a_lock());
}

bool Locking::poll() {
  if (awaited_ && !awaited_->is_held()) return false;
  if (other_ && other_->is_idle()) {
    std::swap(awaited_, other_);
    acquire(*awaited_);
    if (!awaited_->is_held()) {
      deadline_ = window_.worker.options().now() + patience_;
      window_.worker.schedule(*this);
      return false;
    }
  }
  if (other_ && !other_->is_held()) return false;
  window_.epochs.end_lock(rank_, is_exclusive_);
  return true;
}

void Locking::advance() {
  if (awaited_->is_held()) return;
  if (window_.worker.options().now() < deadline_) return window_.worker.schedule(*this);
  patience_ = doubled(patience_);
  other_->release();
}

Unlocking::Unlocking(Window& window, int rank)
    : window_(window),
      rank_(rank),
      hold_(window.epochs.begin_unlock(rank)),
      flush_(window, rank, Flush::Depth::target) {}

bool Unlocking::poll() {
  if (!flush_.poll()) return false;
  bool is_released = true;
  for (std::optional<LockRequest>* lock : {&hold_.window, &hold_.all}) {
    if (!*lock) continue;
    if ((*lock)->is_held()) (*lock)->release();
    is_released &= (*lock)->is_idle();
  }
  if (is_released) window_.epochs.end_unlock(rank_);
  return is_released;
}

}  // namespace verbatim::protocols::rma
