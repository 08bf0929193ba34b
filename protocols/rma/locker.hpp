// A fair reader-writer lock that needs nothing of its owner's processor.
//
// An adapter's atomics and a processor's do not exclude each other. So the ranks form two cohorts, by the kind that
// they use, and each cohort changes only its own half of the lock. A rank adds its claim to its half, and then reads
// both. It holds the lock if it sees no conflicting claim, since of two such ranks at least one sees the other.
//
// Otherwise it withdraws, and takes a ticket in its cohort's queue. Only the head of a queue claims again, and
// newcomers do not pass a queue. The two heads take turns.
//
// The standard lets a rank wait only for locks that are held. So a head that has long kept others waiting goes to the
// back of its queue, and those that can share the lock with its holders get in.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "protocols/worker/transport.hpp"

namespace verbatim::protocols::rma {

enum class Cohort : std::uint8_t { processor, adapter };

/// Readers share the lock with readers, and writers with writers. An exclusive holder is a writer that is alone.
enum class LockMode : std::uint8_t { reader, writer, exclusive };

/// The claims on a lock, in one word: how many readers, how many writers, and the sum of their ranks.
struct Claims {
  static constexpr int bits = 21;
  static constexpr std::uint64_t mask = (1U << bits) - 1;

  static constexpr std::uint64_t of(LockMode mode, int rank) {
    return static_cast<std::uint64_t>(rank) << 2 * bits | (mode == LockMode::reader ? 1U : 1U << bits);
  }
  std::uint64_t readers() const { return word & mask; }
  std::uint64_t writers() const { return word >> bits & mask; }
  /// If there is just one claim.
  int rank() const { return static_cast<int>(word >> 2 * bits); }
  bool conflict_with(LockMode mode) const {
    return (mode != LockMode::reader && readers() > 0) || (mode != LockMode::writer && writers() > 0);
  }

  std::uint64_t word = 0;
};

/// A queue, in one word: the next ticket, and that of the head.
struct Tickets {
  std::uint32_t next() const { return static_cast<std::uint32_t>(word >> 32); }
  std::uint32_t head() const { return static_cast<std::uint32_t>(word); }
  bool empty() const { return next() == head(); }

  std::uint64_t word = 0;
};

/// Each cohort's claims, then its tickets.
using LockWords = std::array<std::uint64_t, 4>;
constexpr std::size_t claims_at(Cohort cohort) { return 2 * static_cast<std::size_t>(cohort); }
constexpr std::size_t tickets_at(Cohort cohort) { return claims_at(cohort) + 1; }

/// One rank's way through the protocol. It says what to do next and is told the outcome, so it touches no memory.
class Locker {
 public:
  enum class Phase : std::uint8_t {
    idle,
    claim,     ///< To `check`, or on a conflict to `withdraw`.
    check,     ///< A look. To `held` or `dequeue`, or on a conflict to `withdraw`.
    withdraw,  ///< To `enqueue` the first time, and then to `watch`.
    enqueue,   ///< To `watch`.
    watch,     ///< A look, which is repeated until this rank's turn has come and the lock is free. To `claim`.
    requeue,   ///< After `step_aside`. To `enqueue`.
    dequeue,   ///< To `held`.
    held,
    release,  ///< To `idle`.
  };
  struct Change {
    std::size_t word;
    Atomic atomic;
  };

  Locker() = default;
  /// One that `barges` ignores the queues.
  Locker(int rank, Cohort cohort, LockMode mode, bool barges)
      : rank_(rank), cohort_(cohort), mode_(mode), barges_(barges), phase_(Phase::claim) {}

  Phase phase() const { return phase_; }
  LockMode mode() const { return mode_; }
  bool has_step() const { return phase_ != Phase::idle && phase_ != Phase::held; }
  /// Whether the next step reads the words, in any order. Any other makes `change()`.
  bool looks() const { return phase_ == Phase::check || phase_ == Phase::watch; }
  Change change() const;

  void on_changed(std::uint64_t before);
  void on_looked(const LockWords& seen);
  /// Whether this rank has its turn, and others wait behind it.
  bool holds_up_others(const LockWords& seen) const;
  void step_aside() { phase_ = Phase::requeue; }
  void release() { phase_ = Phase::release; }

  auto operator<=>(const Locker&) const = default;

 private:
  Phase waiting_phase() const { return is_queued_ || barges_ ? Phase::watch : Phase::enqueue; }
  Cohort other_cohort() const { return cohort_ == Cohort::processor ? Cohort::adapter : Cohort::processor; }
  bool has_turn(Tickets own, Tickets others) const;

  int rank_ = 0;
  Cohort cohort_{};
  LockMode mode_{};
  bool barges_ = false;
  Phase phase_ = Phase::idle;
  bool is_queued_ = false;
  std::uint32_t ticket_ = 0;
};

}  // namespace verbatim::protocols::rma
