#include <algorithm>
#include <vector>

#include "lib/collectives/algorithms.hpp"

namespace verbatim::collectives {
namespace {

/// Bruck's algorithm: each round doubles the run of blocks, counted from its own, that a rank holds packed.
void by_doubling(Schedule& schedule, const Team& team, const Buffer& own, const Blocks& all) {
  const int size = team.size();
  const auto rank_at = [&](int distance) { return (team.rank + distance) % size; };
  std::vector<std::size_t> starts(size + 1);
  for (int at = 0; at < size; ++at) starts[at + 1] = starts[at] + all[rank_at(at)].size();
  const Buffer packed = schedule.scratch(starts[size]);
  const auto run = [&](int first, int count) {
    return packed.slice(starts[first], starts[first + count] - starts[first]);
  };

  schedule.copy(own, run(0, 1));
  for (int held = 1; held < size; held *= 2) {
    const int count = std::min(held, size - held);
    schedule.exchange(team, rank_at(size - held), run(0, count), rank_at(held), run(held, count));
  }
  for (int at = 1; at < size; ++at) schedule.copy(run(at, 1), all[rank_at(at)]);
}

void round_a_ring(Schedule& schedule, const Team& team, const Buffer& own, const Blocks& all) {
  const int size = team.size();
  const auto rank_behind = [&](int distance) { return (team.rank - distance + size) % size; };
  for (int step = 0; step < size - 1; ++step) {
    schedule.exchange(team, rank_behind(size - 1), step == 0 ? own : all[rank_behind(step)], rank_behind(1),
                      all[rank_behind(step + 1)]);
  }
}

}  // namespace

void allgather(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all) {
  std::size_t total = 0;
  for (int rank = 0; rank < team.size(); ++rank) total += all[rank].size();
  constexpr std::size_t largest_packed_block = 4 << 10;
  const bool is_small = team.size() > 3 && total <= team.size() * largest_packed_block;
  (is_small ? by_doubling : round_a_ring)(schedule, team, own.value_or(all[team.rank]), all);
  if (own) schedule.copy(*own, all[team.rank]);
}

}  // namespace verbatim::collectives
