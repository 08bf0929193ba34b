#include "lib/collectives/host/call.hpp"

#include <algorithm>
#include <stdexcept>

#include "lib/collectives/flat/algorithms.hpp"

namespace verbatim::collectives::host {

bool Sequence::wants_board(int weight) {
  if (board_ || !arena_->has_shares()) return false;
  weight_so_far_ += weight;
  if (weight_so_far_ < next_attempt_) return false;
  // If some member has no share left now, it may have later.
  next_attempt_ = 2 * weight_so_far_;
  return true;
}

void Sequence::write_set_up(Schedule& schedule, const Team& team) {
  // So few members read each other's posts directly, wherever they are.
  constexpr int most_unplaced = 8;
  const std::optional<std::size_t> share = arena_->take(team.size());
  offers_.resize(team.size());
  offers_[team.rank] = {share ? static_cast<int>(*share) : -1,
                        team.size() > most_unplaced ? arena_->place() : Place{-1, -1, -1}};
  flat::allgather_by_doubling(schedule, team, std::nullopt,
                              Blocks::packed({offers_.data(), offers_.size() * sizeof(Offer)}, sizeof(Offer)));
}

void Sequence::finish_set_up(int own) {
  const std::vector<Offer> offers = std::move(offers_);
  if (std::ranges::min(offers, {}, &Offer::share).share < 0) {
    if (offers[own].share >= 0) arena_->share(offers[own].share).users = 0;
    return;
  }
  std::vector<Share*> shares;
  std::vector<Place> places;
  for (const Offer& offer : offers) {
    if (!arena_->has_share(offer.share))
      throw std::runtime_error("the ranks of a collective disagree on its kind or its size; give all the same");
    shares.push_back(&arena_->share(offer.share));
    places.push_back(offer.place);
  }
  board_ = std::make_unique<Board>(arena_, std::move(shares), places, own);
}

/// A board comes with the first large collective, or the third. Setting one up makes the ranks wait for each other,
/// which some programs wrongly assume that a small Bcast or Reduce never does. So it takes 48 of those.
Call::Call(Schedule& schedule, const Team& ranks, std::size_t bytes, bool synchronises)
    : team(ranks, *ranks.forced),
      sequence_(*ranks.sequence),
      weight_(bytes >= 256 << 10 ? 48
              : synchronises     ? 16
                                 : 1) {
  // The program's operator runs only inside MPI calls, and would hold up the collectives behind it.
  may_use_board_ = !schedule.waiter() || !schedule.has_user_reduction();
  if (may_use_board_) schedule.take_turns_in(sequence_.queue);
}

bool Call::advance(Schedule& schedule, protocols::Engine& engine) {
  Subschedule& steps = schedule.stage_steps();
  if (phase_ == Phase::idle && may_use_board_ && sequence_.wants_board(weight_)) [[unlikely]] {
    sequence_.write_set_up(steps.begin(schedule), team);
    phase_ = Phase::setting_up;
  }
  if (phase_ == Phase::setting_up) [[unlikely]] {
    if (!steps.advance(schedule, engine)) return false;
    sequence_.finish_set_up(team.rank);
    phase_ = Phase::idle;
  }
  if (phase_ == Phase::idle && may_use_board_ && sequence_.board_) {
    routine_ = on(*sequence_.board_);
    phase_ = Phase::on_board;
  } else if (phase_ == Phase::idle) {
    by_messages(steps.begin(schedule));
    phase_ = Phase::by_messages;
  }
  if (!(phase_ == Phase::on_board ? sequence_.board_->run(routine_, schedule, team) : steps.advance(schedule, engine)))
    return false;
  phase_ = Phase::idle;
  return true;
}

}  // namespace verbatim::collectives::host
