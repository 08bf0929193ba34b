#include <array>
#include <vector>

#include "lib/collectives/hierarchy/algorithms.hpp"

namespace verbatim::collectives::by_host {
namespace {

/// The segments are about equal, so that a short last one does not get an algorithm that adds in another order.
std::size_t elements_in_segment(const Schedule& schedule, const Team& team, std::size_t count,
                                std::size_t least_bytes = 0) {
  const std::size_t element_size = schedule.reduction().type().size;
  const std::size_t most = elements_in_piece(std::max(segment_for(team.hierarchy->hosts), least_bytes), element_size);
  return std::min(count, Runs(count, element_size, static_cast<int>((count + most - 1) / most)).longest());
}

/// Returns where the leader will have the host's sum: at `sum`, unless it is alone.
const void* reduce_within_host(Schedule& schedule, const Levels& levels, const void* input, void* sum,
                               std::size_t count) {
  if (levels.locals.size() == 1) return input;
  collectives::reduce(schedule, levels.locals, input, sum, count, levels.leader);
  schedule.wait();
  return sum;
}

}  // namespace

void reduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count, int root) {
  const Levels levels(schedule, team, root);
  const std::size_t segment = elements_in_segment(schedule, team, count);
  std::array<void*, 2> spares{};
  for (void*& spare : spares)
    spare = levels.is_leader && team.rank != root ? schedule.scratch_elements(segment) : nullptr;
  for (std::size_t first = 0; first < count; first += segment) {
    const std::size_t length = std::min(segment, count - first);
    void* result = schedule.element(output, first);
    const void* sum = reduce_within_host(schedule, levels, schedule.element(input, first),
                                         team.rank == root ? result : spares[first / segment % 2], length);
    between_hosts(schedule, levels, segment == count, [=](Schedule& steps) {
      collectives::reduce(steps, levels.leaders, sum, result, length, levels.root_host);
    });
  }
}

void allreduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count,
               const std::function<void(Schedule&, const Team&, const void*, void*, std::size_t)>& among_leaders,
               std::size_t least_segment) {
  const Levels levels(schedule, team);
  const std::size_t segment = elements_in_segment(schedule, team, count, least_segment);
  const auto reduce_segment = [&](std::size_t first) {
    const std::size_t length = std::min(segment, count - first);
    void* result = schedule.element(output, first);
    const void* sum = reduce_within_host(schedule, levels, schedule.element(input, first), result, length);
    between_hosts(schedule, levels, segment == count,
                  [=](Schedule& steps) { among_leaders(steps, levels.leaders, sum, result, length); });
  };
  reduce_segment(0);
  for (std::size_t first = 0; first < count; first += segment) {
    first + segment < count ? reduce_segment(first + segment) : schedule.join();
    const Buffer result = schedule.elements(output, first, std::min(segment, count - first));
    collectives::broadcast(schedule, levels.locals, result, levels.leader);
    schedule.wait();
  }
}

/// Each host gets its ranks' runs, which its leader then scatters.
void reduce_scatter(Schedule& schedule, const Team& team, const Reducing& call) {
  const Levels levels(schedule, team);
  const Hosts& hosts = team.hierarchy->hosts;
  const std::span<const int> neighbours = hosts.ranks_on(levels.leaders.rank);
  const std::size_t count = call.runs.count();
  void* whole = levels.is_leader ? schedule.scratch_elements(count) : nullptr;
  const void* sum = reduce_within_host(schedule, levels, call.input, whole, count);

  // Only where each host's runs are consecutive can the others be left out.
  const std::size_t left_out = hosts.keeps_rank_order() ? call.runs[neighbours.front()].first : 0;
  between_hosts(schedule, levels, true, [&](Schedule& steps) {
    if (!hosts.keeps_rank_order()) return collectives::allreduce(steps, levels.leaders, sum, whole, count);
    std::vector<std::size_t> counts(hosts.count());
    for (int rank = 0; rank < team.size(); ++rank) counts[hosts.host_of(rank)] += call.runs[rank].count;
    collectives::reduce_scatter(steps, levels.leaders, sum, whole, counts);
  });
  std::vector<Buffer> runs;
  for (const int rank : neighbours)
    runs.push_back(schedule.elements(whole, call.runs[rank].first - left_out, call.runs[rank].count));
  scatter(schedule, levels.locals, Blocks(std::move(runs), call.runs.is_even()),
          schedule.elements(call.output, 0, call.runs[team.rank].count), levels.leader);
}

}  // namespace verbatim::collectives::by_host
