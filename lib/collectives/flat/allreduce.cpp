// Allreduce over a hypercube. Partners always put the lower rank's operand on the left, so the operands keep their
// order and every rank ends with the same bits.
#include <algorithm>

#include "lib/collectives/flat/algorithms.hpp"
#include "lib/collectives/flat/tree.hpp"

namespace verbatim::collectives::flat {
namespace {

class Allreduce {
 public:
  Allreduce(Schedule& schedule, const Team& team, std::size_t largest_run)
      : schedule_(schedule),
        team_(team),
        cube_(team.size()),
        corner_(cube_.corner_of(team.rank)),
        incoming_(schedule.scratch_elements(largest_run)) {}

  void reduce(const void* input, void* output, std::size_t count, bool by_halving) {
    const Run run{0, count};
    output_ = output;
    const bool is_paired = cube_.is_paired(team_.rank);
    so_far_ = input;
    if (is_paired && team_.rank % 2 == 0) {
      schedule_.wait_for(schedule_.send(team_, team_.rank + 1, part(input, run)));
      schedule_.wait_for(schedule_.receive(team_, team_.rank + 1, part(output_, run)));
      return;
    }
    if (is_paired) {
      const Schedule::Ticket arrival = schedule_.receive(team_, team_.rank - 1, part(incoming_, {0, run.count}));
      schedule_.wait_for(arrival);
      fold_in(team_.rank - 1, run, arrival);
    }
    if (by_halving) {
      halve(run, 1);
    } else {
      for (int bit = 1; bit < cube_.size; bit *= 2) swap_and_fold(cube_.last_at(corner_ ^ bit), run, run);
    }
    if (is_paired) schedule_.send(team_, team_.rank - 1, part(output_, run));
  }

 private:
  Buffer part(const void* address, Run run) const { return schedule_.elements(address, run.first, run.count); }

  void fold_in(int partner, Run run, Schedule::Ticket arrival) {
    const void* own = schedule_.element(so_far_, run.first);
    void* sum = schedule_.element(output_, run.first);
    if (partner < team_.rank) {
      schedule_.combine(incoming_, own, sum, run.count, arrival);
    } else {
      schedule_.combine(own, incoming_, sum, run.count, arrival);
    }
    so_far_ = output_;
  }

  void swap_and_fold(int partner, Run given, Run kept) {
    const Schedule::Ticket arrival =
        schedule_.exchange(team_, partner, part(so_far_, given), partner, part(incoming_, {0, kept.count}));
    const bool overwrites_given = so_far_ == output_ && given.first == kept.first;
    fold_in(partner, kept, overwrites_given ? Schedule::no_ticket : arrival);
  }

  /// Partners split the work of the run on the way down, and swap results on the way up.
  void halve(Run run, int bit) {
    if (bit == cube_.size) return;
    const int partner = cube_.last_at(corner_ ^ bit);
    Run kept{run.first, run.count / 2};
    Run given{run.first + kept.count, run.count - kept.count};
    if (corner_ & bit) std::swap(kept, given);
    swap_and_fold(partner, given, kept);
    halve(kept, 2 * bit);
    schedule_.exchange(team_, partner, part(output_, kept), partner, part(output_, given));
  }

  Schedule& schedule_;
  const Team& team_;
  Hypercube cube_;
  int corner_;
  void* output_ = nullptr;
  void* incoming_;
  const void* so_far_ = nullptr;
};

}  // namespace

void allreduce_by_doubling(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count) {
  Allreduce(schedule, team, count).reduce(input, output, count, false);
}

void allreduce_by_halving(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count) {
  reduce_by_halving(schedule, team, input, output, count, team.rank);
}

void reduce_by_halving(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count,
                       int root) {
  // A segment's results are sent on while they are still in the cache. Data that has left the cache anyway gains more
  // from fewer exchanges.
  const std::size_t usual = count * schedule.reduction().type().size >= 8 << 20 ? 1 << 20 : 256 << 10;
  const std::size_t segment_bytes = team.segment_bytes(std::max(usual, team.size() * std::size_t{32 << 10}));
  const std::size_t segment =
      std::min(count, std::max<std::size_t>(segment_bytes / schedule.reduction().type().size, team.size()));
  void* spare = team.rank == root ? nullptr : schedule.scratch_elements(segment);
  Allreduce algorithm(schedule, team, segment);
  for (std::size_t first = 0; first < count; first += segment) {
    algorithm.reduce(schedule.element(input, first), team.rank == root ? schedule.element(output, first) : spare,
                     std::min(segment, count - first), true);
    if (team.rank != root) schedule.wait();
  }
}

}  // namespace verbatim::collectives::flat
