#include "lib/collectives/flat/algorithms.hpp"

namespace verbatim::collectives::flat {

/// Dissemination: after round k, a rank has heard, at first or second hand, from the 2^k ranks before it.
void barrier(Schedule& schedule, const Team& team) {
  const int size = team.size();
  for (int distance = 1; distance < size; distance *= 2) {
    schedule.exchange(team, (team.rank + distance) % size, {}, (team.rank - distance + size) % size, {});
  }
}

}  // namespace verbatim::collectives::flat
