// Decides, as a collective runs, whether it has a board, and gets one for ranks that keep calling.
#pragma once

#include <memory>
#include <vector>

#include "lib/collectives/host/board.hpp"

namespace verbatim::collectives::host {

/// Collectives that all ranks start in one order, and that can therefore share a board: the blocking ones of a
/// communicator, its non-blocking ones, or the rounds of one persistent request. They run one at a time.
class Sequence {
 public:
  explicit Sequence(std::shared_ptr<Arena> arena) : arena_(std::move(arena)) {}

  protocols::List<Schedule> queue;

 private:
  friend class Call;
  struct Offer {
    int share;  ///< Negative if the member has none left.
    Place place;
  };
  static constexpr std::uint64_t first_attempt = 48;

  bool wants_board(int weight);
  void write_set_up(Schedule& schedule, const Team& team);
  void finish_set_up(int own);

  std::shared_ptr<Arena> arena_;
  std::unique_ptr<Board> board_;
  std::uint64_t weight_so_far_ = 0;
  std::uint64_t next_attempt_ = first_attempt;
  std::vector<Offer> offers_;
};

/// One collective of a sequence. Each kind says how to do it on a board, and how by messages.
class Call : public Stage {
 public:
  bool advance(Schedule& schedule, protocols::Engine& engine) final;

 protected:
  /// Without `synchronises`, some ranks could leave it before others have entered.
  Call(Schedule& schedule, const Team& ranks, std::size_t bytes, bool synchronises);

  virtual Routine on(Board& board) const = 0;
  virtual void by_messages(Schedule& schedule) const = 0;

  int behind(int distance) const { return team.rank - distance + (distance > team.rank ? team.size() : 0); }

  /// It has no sequence, so an algorithm that is chosen for it sends messages.
  Team team;

 private:
  Sequence& sequence_;
  int weight_;
  bool may_use_board_;
  enum class Phase { idle, setting_up, on_board, by_messages } phase_ = Phase::idle;
  Routine routine_;
};

}  // namespace verbatim::collectives::host
