#include "protocols/rma/lock_request.hpp"

#include <algorithm>
#include <utility>

#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {
namespace {

using Phase = Locker::Phase;

LockWords look_at(Lock& lock) { return {lock.word(0), lock.word(1), lock.word(2), lock.word(3)}; }

}  // namespace

LockRequest::~LockRequest() {
  owner_.window.worker.unschedule(*this);
  if (List<LockRequest>::is_member(*this)) List<LockRequest>::remove(*this);
}

void LockRequest::acquire(LockMode mode, bool barges) {
  owner_.window.waiting_locks.push_back(*this);
  acquire_for(owner_.window.rank, mode, barges);
}

void LockRequest::acquire_for(int rank, LockMode mode, bool barges) {
  state_ = State::changing;
  locker_ = Locker(rank, owner_.cohort, mode, barges);
  watched_ = {};
  patience_ = first_patience;
  holders_when_last_aside_ = 0;
  if (owner_.can_lock_alone()) return advance();
  served_number_ = owner_.window.served_locks.ask(*this, barges);
}

void LockRequest::release() {
  state_ = State::changing;
  locker_.release();
  if (owner_.can_lock_alone()) return advance();
  owner_.window.served_locks.release(owner_, served_number_);
  arrive_at(State::idle);
}

void LockRequest::arrive_at(State state) {
  state_ = state;
  owner_.window.worker.note_progress();
  if (List<LockRequest>::is_member(*this)) List<LockRequest>::remove(*this);
  if (waiter_) waiter_->wake();
}

void LockRequest::wake() { owner_.window.worker.schedule(*this); }

void LockRequest::advance() {
  if (state_ != State::changing) return;
  while (locker_.has_step()) {
    if (!(owner_.control ? step_in_memory(owner_.control->lock(name_)) : step_by_adapter())) return;
  }
  arrive_at(locker_.phase() == Phase::held ? State::held : State::idle);
}

void LockRequest::on_looked(const LockWords& seen) {
  locker_.on_looked(seen);
  if (!locker_.holds_up_others(seen)) return holding_up_since_.reset();
  const std::int64_t now = owner_.window.worker.options().now();
  if (!holding_up_since_) holding_up_since_ = now;
  if (now - *holding_up_since_ < patience_) return;
  // Holders that come and go are only slow. With growing patience, this rank outlasts them.
  const std::uint64_t holders = last_seen_claims().word;
  if (std::exchange(holders_when_last_aside_, holders) != holders) patience_ = doubled(patience_);
  holding_up_since_.reset();
  locker_.step_aside();
}

bool LockRequest::step_in_memory(Lock& lock) {
  const Phase phase = locker_.phase();
  if (locker_.looks()) {
    on_looked(watched_ = look_at(lock));
    if (locker_.phase() != Phase::watch) return true;
    wake();
    return false;
  }
  const auto [word, atomic] = locker_.change();
  locker_.on_changed(apply_to(lock.word(word), atomic));
  const bool lets_others_on = phase != Phase::claim && phase != Phase::enqueue;
  if (lets_others_on && lock.has_sleeper && lock.has_sleeper.exchange(false)) owner_.window.wake_neighbours();
  return true;
}

/// A holder on another host cannot wake this rank, so it never sleeps for long.
Sleep LockRequest::prepare_for_sleep() {
  if (!owner_.control) return is_posted_ ? Sleep::not_at_all : Sleep::briefly;
  Lock& lock = owner_.control->lock(name_);
  lock.has_sleeper = true;
  return look_at(lock) == watched_ ? Sleep::briefly : Sleep::not_at_all;
}

bool LockRequest::step_by_adapter() {
  const bool is_watching = locker_.phase() == Phase::watch;
  const std::int64_t now = is_watching ? owner_.window.worker.options().now() : 0;
  if (!is_posted_ && is_watching && now < next_look_) {
    wake();
    return false;
  }
  if (!std::exchange(is_posted_, true)) post_step();
  if (!step_done_.done) return false;
  is_posted_ = false;
  if (is_watching) {
    // The longer that nothing changes, the less a look is worth to the network.
    constexpr std::int64_t longest_pause = 10'000'000;
    if (std::exchange(watched_, seen_) != seen_) unchanged_since_ = now;
    next_look_ = now + std::min((now - unchanged_since_) / 8, longest_pause);
  }
  locker_.looks() ? on_looked(seen_) : locker_.on_changed(before_);
  return true;
}

void LockRequest::post_step() {
  const Card& card = owner_.card;
  const std::uintptr_t address = card.control + Control::offset_of(name_);
  if (locker_.looks()) {
    return owner_.window.transfers.get(owner_.peer, {seen_.data(), sizeof seen_}, {address, nullptr, 0, sizeof seen_},
                                       card.control_key, step_done_);
  }
  const auto [word, atomic] = locker_.change();
  const RemoteWord remote{address + word * sizeof before_, {{}, {card.atomics_key}, /*has_adapter_atomics=*/true}};
  owner_.window.worker.atomic(owner_.peer, atomic, remote, before_, step_done_);
}

}  // namespace verbatim::protocols::rma
