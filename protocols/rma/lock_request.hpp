// Takes a `Locker`'s steps on a real lock: with the processor if the lock is mapped, or else with the adapter. A rank
// that can do neither has the owner take them (served_locks.hpp).
#pragma once

#include <cstdint>
#include <optional>

#include "protocols/rma/control.hpp"
#include "protocols/worker/connection.hpp"

namespace verbatim::protocols::rma {

class Target;

/// How long a waiting rank may at first hold up others, in nanoseconds.
inline constexpr std::int64_t first_patience = 100'000'000;
constexpr std::int64_t doubled(std::int64_t patience) { return patience < INT64_MAX / 4 ? 2 * patience : patience; }

/// The link is for the window's list of those that wait.
class LockRequest final : public Link<LockRequest>, private Work, private Waiter {
 public:
  /// The waiter is woken whenever the lock has been taken or let go.
  LockRequest(Target& owner, LockName name, Waiter* waiter = nullptr) : owner_(owner), name_(name), waiter_(waiter) {}
  ~LockRequest();

  void acquire(LockMode mode, bool barges = false);
  /// In the name of another rank, on a lock of this one's.
  void acquire_for(int rank, LockMode mode, bool barges);
  void release();
  bool is_held() const { return state_ == State::held; }
  bool is_idle() const { return state_ == State::idle; }

  const Target& owner() const { return owner_; }
  LockName name() const { return name_; }
  LockMode mode() const { return locker_.mode(); }
  Claims last_seen_claims() const {
    return {watched_[claims_at(Cohort::processor)] + watched_[claims_at(Cohort::adapter)]};
  }

 private:
  friend class ServedLocks;
  enum class State : std::uint8_t { idle, changing, held };
  void arrive_at(State state);
  void note_claims(Claims claims) { watched_ = {claims.word}; }

  void advance() override;
  Sleep prepare_for_sleep() override;
  void wake() override;

  void on_looked(const LockWords& seen);
  /// Each returns false if it must wait.
  bool step_in_memory(Lock& lock);
  bool step_by_adapter();
  void post_step();

  Target& owner_;
  LockName name_;
  Waiter* waiter_;
  State state_ = State::idle;
  Locker locker_;
  LockWords watched_{};  ///< What the last look of a waiting rank saw.
  std::uint64_t served_number_ = 0;
  std::int64_t patience_ = 0;
  std::optional<std::int64_t> holding_up_since_;
  std::uint64_t holders_when_last_aside_ = 0;

  // For the adapter
  bool is_posted_ = false;
  Completion step_done_{true, this};
  std::uint64_t before_ = 0;
  LockWords seen_{};
  std::int64_t unchanged_since_ = 0;
  std::int64_t next_look_ = 0;
};

}  // namespace verbatim::protocols::rma
