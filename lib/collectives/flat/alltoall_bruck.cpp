#include <algorithm>

#include "lib/collectives/flat/algorithms.hpp"
#include "lib/collectives/packing.hpp"

namespace verbatim::collectives::flat {

void alltoall_logarithmically(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming) {
  const int size = team.size();
  const int rank = team.rank;
  const std::size_t block = incoming[0].size();
  // The block at place i has i ranks to travel, and covers one bit of that distance in each round.
  const Buffer places = schedule.scratch(size * block);
  const Buffer leaving = schedule.scratch((size + 1) / 2 * block);
  const Buffer arriving = schedule.scratch(leaving.size());
  pack_blocks(schedule, size, outgoing, places, [=](int at) { return (rank + at) % size; });

  for (int bit = 1; bit < size; bit *= 2) {
    const auto for_each_run = [=](auto visit) {
      std::size_t travelling = 0;
      for (int first = bit; first < size; first += 2 * bit) {
        const std::size_t length = std::min(bit, size - first) * block;
        visit(places.data() + first * block, travelling, length);
        travelling += length;
      }
      return travelling;
    };
    const std::size_t length = for_each_run([](auto...) {});
    schedule.call(length, [=] {
      for_each_run([&](std::byte* run, std::size_t at, std::size_t bytes) { leaving.unpack(at, {run, bytes}); });
    });
    schedule.exchange(team, (rank + bit) % size, leaving.slice(0, length), (rank - bit + size) % size,
                      arriving.slice(0, length));
    schedule.call(length, [=] {
      for_each_run([&](std::byte* run, std::size_t at, std::size_t bytes) { arriving.pack(at, {run, bytes}); });
    });
  }
  unpack_blocks(schedule, size, places, incoming, [=](int at) { return (rank - at + size) % size; });
}

}  // namespace verbatim::collectives::flat
