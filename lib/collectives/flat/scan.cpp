// Prefix reductions. After round k, a rank holds the reduction of the 2^k ranks that end with it.
#include "lib/collectives/algorithms.hpp"

namespace verbatim::collectives {
namespace {

/// Calls `fold_in(incoming)` for each partial result that comes from the ranks before.
template <class FoldIn>
void scan_rounds(Schedule& schedule, const Team& team, const void* input, void* inclusive, std::size_t count,
                 FoldIn fold_in) {
  const Buffer so_far = schedule.elements(inclusive, 0, count);
  if (input != inclusive) schedule.copy(schedule.elements(input, 0, count), so_far);
  void* incoming = schedule.scratch_elements(count);
  for (int distance = 1; distance < team.size(); distance *= 2) {
    const bool has_source = team.rank >= distance;
    if (has_source) schedule.receive(team, team.rank - distance, schedule.elements(incoming, 0, count));
    if (team.rank + distance < team.size()) schedule.send(team, team.rank + distance, so_far);
    schedule.wait();
    if (!has_source) continue;
    schedule.combine(incoming, inclusive, inclusive, count);
    fold_in(incoming);
  }
}

}  // namespace

void scan(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count) {
  if (count > 0) scan_rounds(schedule, team, input, output, count, [](const void* /*incoming*/) {});
}

void exclusive_scan(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count) {
  if (count == 0) return;
  bool is_first = true;
  scan_rounds(schedule, team, input, schedule.scratch_elements(count), count, [&](const void* incoming) {
    if (std::exchange(is_first, false)) {
      schedule.copy(schedule.elements(incoming, 0, count), schedule.elements(output, 0, count));
    } else {
      schedule.combine(incoming, output, output, count);
    }
  });
}

}  // namespace verbatim::collectives
