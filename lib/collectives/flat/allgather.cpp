#include <algorithm>
#include <vector>

#include "lib/collectives/flat/algorithms.hpp"

namespace verbatim::collectives::flat {

void allgather_by_doubling(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all) {
  const int size = team.size();
  const auto rank_at = [&](int distance) { return (team.rank + distance) % size; };
  std::vector<std::size_t> starts(size + 1);
  for (int at = 0; at < size; ++at) starts[at + 1] = starts[at] + all[rank_at(at)].size();
  const Buffer packed = schedule.scratch(starts[size]);
  const auto run = [&](int first, int count) {
    return packed.slice(starts[first], starts[first + count] - starts[first]);
  };

  schedule.copy(own.value_or(all[team.rank]), run(0, 1));
  for (int held = 1; held < size; held *= 2) {
    const int count = std::min(held, size - held);
    schedule.exchange(team, rank_at(size - held), run(0, count), rank_at(held), run(held, count));
  }
  for (int at = own ? 0 : 1; at < size; ++at) schedule.copy(run(at, 1), all[rank_at(at)]);
}

void allgather_round_ring(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all) {
  const int size = team.size();
  const auto rank_behind = [&](int distance) { return (team.rank - distance + size) % size; };
  for (int step = 0; step < size - 1; ++step) {
    schedule.exchange(team, rank_behind(size - 1), step == 0 && own ? *own : all[rank_behind(step)], rank_behind(1),
                      all[rank_behind(step + 1)]);
  }
  if (own) schedule.copy(*own, all[team.rank]);
}

}  // namespace verbatim::collectives::flat
