// Every interleaving of three ranks on one lock, down to the single words of a look.
#include "protocols/rma/locker.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "tests/protocols/simulated_fabric.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::protocols::rma {
namespace {

using Phase = Locker::Phase;
using tests::require;

struct Role {
  Cohort cohort;
  LockMode mode;
  bool barges = false;
};
using Cast = std::array<Role, 3>;

struct Contender {
  Locker locker;
  int rounds_left = 1;
  LockWords seen{};
  unsigned words_seen = 0;
  unsigned earlier = 0;  ///< The ranks that had a ticket when this one began, and still wait.
  int overtaken = 0;
  bool has_ticket = false;
  bool may_step_aside = false;

  auto operator<=>(const Contender&) const = default;
};

struct LockState {
  LockWords words{};
  std::array<Contender, 3> ranks;

  auto operator<=>(const LockState&) const = default;
};

class LockSearch {
 public:
  /// With `any_order`, a look reads its words in every order. Otherwise it goes forwards on some ranks, and backwards.
  LockSearch(const Cast& cast, bool any_order) : cast_(cast), any_order_(any_order) {}

  /// Returns the number of states.
  std::size_t run(int rounds_of_rank_0, int impatient_rank) {
    LockState first;
    // The tickets wrap round on the way.
    first.words[tickets_at(Cohort::processor)] = first.words[tickets_at(Cohort::adapter)] = UINT64_MAX;
    first.ranks[0].rounds_left = rounds_of_rank_0;
    if (impatient_rank >= 0) first.ranks[impatient_rank].may_step_aside = true;
    reach(first);
    std::vector<std::size_t> can_finish;
    for (current_ = 0; current_ < states_.size(); ++current_) {
      const LockState& state = *states_[current_];
      check_exclusion(state);
      for (int rank = 0; rank < 3; ++rank) try_steps(state, rank);
      if (std::ranges::count(state.ranks, Contender{.locker = {}, .rounds_left = 0}) < 3) continue;
      for (const Cohort cohort : {Cohort::processor, Cohort::adapter}) {
        require(state.words[claims_at(cohort)] == 0 && Tickets{state.words[tickets_at(cohort)]}.empty(),
                "the lock is not free at the end");
      }
      can_finish.push_back(current_);
    }
    require(count_ancestors(can_finish) == states_.size(), "from some state the ranks can never all finish");
    return states_.size();
  }

 private:
  void reach(const LockState& state) {
    const auto [entry, is_new] = numbers_.try_emplace(state, states_.size());
    if (is_new) {
      states_.push_back(&entry->first);
      parents_.emplace_back();
    }
    parents_[entry->second].push_back(current_);
  }

  std::size_t count_ancestors(std::vector<std::size_t> due) const {
    std::vector<bool> is_found(states_.size());
    while (!due.empty()) {
      const std::size_t state = due.back();
      due.pop_back();
      if (!is_found[state]) due.insert(due.end(), parents_[state].begin(), parents_[state].end());
      is_found[state] = true;
    }
    return std::ranges::count(is_found, true);
  }

  void check_exclusion(const LockState& state) const {
    for (int one = 0; one < 3; ++one) {
      for (int other = 0; other < one; ++other) {
        const bool may_share = cast_[one].mode == cast_[other].mode && cast_[one].mode != LockMode::exclusive;
        require(may_share || state.ranks[one].locker.phase() != Phase::held ||
                    state.ranks[other].locker.phase() != Phase::held,
                "two ranks hold the lock in modes that conflict");
      }
    }
  }

  void try_steps(const LockState& state, int rank) {
    const Contender& own = state.ranks[rank];
    if (!own.locker.looks()) return reach(after_change(state, rank));
    for (unsigned count = 0; count < 4; ++count) {
      const unsigned word = rank % 2 == 0 ? count : 3 - count;
      if ((own.words_seen >> word & 1) != 0) continue;
      reach(after_reading(state, rank, word, /*steps_aside=*/false));
      if (own.may_step_aside) reach(after_reading(state, rank, word, /*steps_aside=*/true));
      if (!any_order_) return;
    }
  }

  LockState after_change(LockState state, int rank) const {
    Contender& own = state.ranks[rank];
    const Role& role = cast_[rank];
    if (own.locker.phase() == Phase::idle) {
      if (own.rounds_left == 0) return state;
      --own.rounds_left;
      own.locker = Locker(rank, role.cohort, role.mode, role.barges);
      for (int other = 0; other < 3; ++other) own.earlier |= (state.ranks[other].has_ticket && !role.barges) << other;
    }
    if (own.locker.phase() == Phase::held) own.locker.release();
    own.has_ticket |= own.locker.phase() == Phase::enqueue;
    const auto [word, atomic] = own.locker.change();
    require(word == claims_at(role.cohort) || word == tickets_at(role.cohort), "a rank changed the other half");
    own.locker.on_changed(apply_to(std::atomic_ref(state.words[word]), atomic));
    return state;
  }

  LockState after_reading(LockState state, int rank, unsigned word, bool steps_aside) const {
    Contender& own = state.ranks[rank];
    own.seen[word] = state.words[word];
    own.words_seen |= 1U << word;
    if (own.words_seen != 0b1111) return state;
    own.words_seen = 0;
    const LockWords seen = std::exchange(own.seen, {});
    own.locker.on_looked(seen);
    if (steps_aside && own.locker.holds_up_others(seen)) {
      own.locker.step_aside();
      own.may_step_aside = own.has_ticket = false;
      // It gives up its place, and a turn of its cohort with it.
      for (Contender& other : state.ranks) {
        other.earlier &= ~(1U << rank);
        other.overtaken = 0;
      }
    }
    if (own.locker.phase() == Phase::held || own.locker.phase() == Phase::dequeue) note_entry(state, rank);
    return state;
  }

  void note_entry(LockState& state, int rank) const {
    Contender& own = state.ranks[rank];
    for (int other = 0; other < 3; ++other) {
      state.ranks[other].earlier &= ~(1U << rank);
      if ((own.earlier >> other & 1) == 0) continue;
      require(cast_[other].cohort != cast_[rank].cohort, "a rank passed an earlier one of its cohort");
      const auto ahead = std::ranges::count(cast_, cast_[other].cohort, &Role::cohort);
      require(++state.ranks[other].overtaken <= ahead, "a cohort took two turns in a row");
    }
    own.earlier = 0;
    own.overtaken = 0;
    own.has_ticket = own.may_step_aside = false;
  }

  Cast cast_;
  bool any_order_;
  std::map<LockState, std::size_t> numbers_;
  std::vector<const LockState*> states_;
  std::vector<std::vector<std::size_t>> parents_;
  std::size_t current_ = 0;
};

/// Every choice of three roles that one of a window's locks can have.
void search_all_casts(bool any_order, int rounds_of_rank_0, int impatient_rank) {
  const std::vector<std::vector<Role>> uses{
      {{{}, LockMode::reader}, {{}, LockMode::exclusive}},
      {{{}, LockMode::reader}, {{}, LockMode::writer}, {{}, LockMode::writer, true}}};
  std::size_t states = 0, casts = 0;
  for (std::vector<Role> roles : uses) {
    for (const Role role : std::vector(roles)) roles.push_back({Cohort::adapter, role.mode, role.barges});
    for (std::size_t first = 0; first < roles.size(); ++first) {
      for (std::size_t second = rounds_of_rank_0 == 1 ? first : 0; second < roles.size(); ++second) {
        for (std::size_t third = second; third < roles.size(); ++third, ++casts) {
          CAPTURE(roles.size(), first, second, third);
          REQUIRE_NOTHROW(
              states +=
              LockSearch({roles[first], roles[second], roles[third]}, any_order).run(rounds_of_rank_0, impatient_rank));
        }
      }
    }
  }
  std::printf("measured: %zu states for %zu choices of roles\n", states, casts);
  CHECK(states > 100 * casts);
}

}  // namespace

TEST_CASE("the lock excludes, is fair and never deadlocks, in every interleaving of three ranks", "[locker]") {
  search_all_casts(false, 1, /*impatient_rank=*/1);
}

TEST_CASE("likewise if a rank comes back for the lock, or the words of a look are read in any order", "[long]") {
  search_all_casts(false, 2, -1);
  search_all_casts(true, 1, -1);
  for (const int impatient_rank : {0, 2}) search_all_casts(false, 1, impatient_rank);
}

}  // namespace verbatim::protocols::rma
