#include <algorithm>
#include <numeric>
#include <vector>

#include "lib/collectives/algorithms.hpp"
#include "lib/collectives/tree.hpp"

namespace verbatim::collectives {
namespace {

/// Each rank sends every other its run, and folds what it gets into its own, in no fixed order of ranks.
void reduce_scatter_pairwise(Schedule& schedule, const Team& team, const void* input, void* output,
                             std::span<const std::size_t> counts) {
  const int size = team.size();
  const std::size_t count = counts[team.rank];
  const Blocks runs = runs_of_elements(schedule, input, counts);
  void* incoming = schedule.scratch_elements(count);
  // In place, the start of the buffer has yet to be sent.
  void* sum = input == output ? schedule.scratch_elements(count) : output;
  const void* so_far = schedule.element(input, std::reduce(counts.begin(), counts.begin() + team.rank));
  for (int step = 1; step < size; ++step) {
    const int target = (team.rank + step) % size;
    const Schedule::Ticket arrival = schedule.exchange(team, target, runs[target], (team.rank - step + size) % size,
                                                       schedule.elements(incoming, 0, count));
    schedule.combine(incoming, so_far, sum, count, arrival);
    so_far = sum;
  }
  if (sum != output) schedule.copy(schedule.elements(sum, 0, count), schedule.elements(output, 0, count));
}

}  // namespace

Blocks runs_of_elements(const Schedule& schedule, const void* address, std::span<const std::size_t> counts) {
  std::vector<Buffer> runs;
  runs.reserve(counts.size());
  std::size_t first = 0;
  for (const std::size_t count : counts) {
    runs.push_back(schedule.elements(address, first, count));
    first += count;
  }
  return Blocks(std::move(runs));
}

/// Up a binomial tree, a segment at a time: the levels work at once, and scratch memory stays in the cache.
void reduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count, int root) {
  const std::size_t element_size = schedule.reduction().type().size;
  if (count * element_size == 0) return;
  // Only a tree that starts at rank 0 has its subtrees in the order of the ranks.
  const int top = schedule.reduction().is_commutative() ? root : 0;
  const BinomialTree tree(team, top);
  const bool sums_into_output = team.rank == top && top == root;
  const std::size_t segment = std::clamp<std::size_t>((256 << 10) / element_size, 1, count);
  void* incoming = tree.span() > 1 ? schedule.scratch_elements(segment) : nullptr;
  void* spare = tree.span() > 1 && !sums_into_output ? schedule.scratch_elements(segment) : nullptr;

  for (std::size_t first = 0; first < count; first += segment) {
    const std::size_t length = std::min(segment, count - first);
    const void* so_far = schedule.element(input, first);
    void* sum = sums_into_output ? schedule.element(output, first) : spare;
    tree.children_rising([&](int child) {
      const Schedule::Ticket arrival =
          schedule.receive(team, tree.rank_at(child), schedule.elements(incoming, 0, length));
      schedule.wait_for(arrival);
      schedule.combine(so_far, incoming, sum, length, arrival);
      so_far = sum;
    });
    const Buffer partial = schedule.elements(so_far, 0, length);
    if (!sums_into_output) {
      schedule.wait_for(schedule.send(team, tree.is_root() ? root : tree.parent(), partial));
      if (team.rank == root) schedule.receive(team, top, schedule.elements(output, first, length));
    } else if (so_far != sum) {
      schedule.copy(partial, schedule.elements(sum, 0, length));
    }
  }
}

void reduce_scatter(Schedule& schedule, const Team& team, const void* input, void* output,
                    std::span<const std::size_t> counts) {
  const std::size_t total = std::reduce(counts.begin(), counts.end());
  const std::size_t bytes = total * schedule.reduction().type().size;
  if (bytes == 0) return;
  const bool is_large = team.size() <= 3 || bytes / team.size() >= 1024;
  if (team.size() > 1 && is_large && schedule.reduction().is_commutative()) {
    return reduce_scatter_pairwise(schedule, team, input, output, counts);
  }
  void* whole = team.rank == 0 ? schedule.scratch_elements(total) : nullptr;
  reduce(schedule, team, input, whole, total, 0);
  scatter(schedule, team, runs_of_elements(schedule, whole, counts), schedule.elements(output, 0, counts[team.rank]),
          0);
}

}  // namespace verbatim::collectives
