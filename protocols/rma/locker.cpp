#include "protocols/rma/locker.hpp"

namespace verbatim::protocols::rma {

Locker::Change Locker::change() const {
  constexpr std::uint64_t one_ticket = std::uint64_t{1} << 32;
  const std::uint64_t claim = Claims::of(mode_, rank_);
  switch (phase_) {
    case Phase::claim:
      return {claims_at(cohort_), {mode_ == LockMode::exclusive ? Atomic::compare_and_swap : Atomic::add, claim}};
    case Phase::enqueue: return {tickets_at(cohort_), {Atomic::add, one_ticket}};
    // As the head wraps round, it must not carry into the next ticket.
    case Phase::requeue:
    case Phase::dequeue: return {tickets_at(cohort_), {Atomic::add, ticket_ == UINT32_MAX ? 1 - one_ticket : 1}};
    default: return {claims_at(cohort_), {Atomic::add, -claim}};
  }
}

void Locker::on_changed(std::uint64_t before) {
  switch (phase_) {
    case Phase::claim:
      if (!Claims{before}.conflict_with(mode_)) {
        phase_ = Phase::check;
      } else {
        // A swap that has failed leaves nothing to withdraw.
        phase_ = mode_ == LockMode::exclusive ? waiting_phase() : Phase::withdraw;
      }
      break;
    case Phase::withdraw: phase_ = waiting_phase(); break;
    case Phase::enqueue:
      ticket_ = Tickets{before}.next();
      is_queued_ = true;
      phase_ = Phase::watch;
      break;
    case Phase::requeue: phase_ = Phase::enqueue; break;
    case Phase::dequeue: phase_ = Phase::held; break;
    default: *this = {};
  }
}

/// Each rank that leaves a queue changes the parity, so the cohorts alternate while both wait.
bool Locker::has_turn(Tickets own, Tickets others) const {
  if (barges_) return true;
  if (!is_queued_) return own.empty() && others.empty();
  return own.head() == ticket_ &&
         (others.empty() || (own.head() + others.head()) % 2 == static_cast<unsigned>(cohort_));
}

bool Locker::holds_up_others(const LockWords& seen) const {
  const Tickets own{seen[tickets_at(cohort_)]}, others{seen[tickets_at(other_cohort())]};
  return phase_ == Phase::watch && is_queued_ && has_turn(own, others) &&
         (own.next() != ticket_ + 1 || !others.empty());
}

void Locker::on_looked(const LockWords& seen) {
  const Cohort other = other_cohort();
  const bool may_enter = !Claims{seen[claims_at(other)]}.conflict_with(mode_) &&
                         has_turn({seen[tickets_at(cohort_)]}, {seen[tickets_at(other)]});
  if (phase_ == Phase::check) {
    phase_ = !may_enter ? Phase::withdraw : is_queued_ ? Phase::dequeue : Phase::held;
  } else if (may_enter && !Claims{seen[claims_at(cohort_)]}.conflict_with(mode_)) {
    phase_ = Phase::claim;
  }
}

}  // namespace verbatim::protocols::rma
