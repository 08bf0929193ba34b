// The memory that the library makes for a window: each rank's control words, and its data if that is allocated. The
// ranks of a host map one file that holds all of theirs.
#pragma once

#include <cstddef>
#include <vector>

#include "lib/objects/communicator.hpp"
#include "lib/runtime/collective.hpp"
#include "lib/runtime/teams.hpp"
#include "lib/system/mapping.hpp"
#include "protocols/rma/target.hpp"

namespace verbatim::runtime {

struct WindowNeed {
  std::size_t bytes = 0;
  /// 1 puts the data straight after that of the rank before.
  std::size_t alignment = 1;
};

struct WindowMemory {
  system::Mapping mapping;
  std::vector<protocols::rma::Neighbour> neighbours;
};

/// All ranks call this together, and all fail if one does. Without `shares`, each maps only its own.
WindowMemory map_window_memory(Process& process, objects::Communicator& communicator, WindowNeed need, bool shares);

/// Gives every rank each rank's value. `meanwhile` is called as it waits.
template <class T>
std::vector<T> gather_from_all(Process& process, objects::Communicator& communicator, const T& own, auto meanwhile) {
  std::vector<T> all(communicator.size());
  all[communicator.rank()] = own;
  const BorrowedSchedule schedule(process);
  schedule->set_tag(communicator.next_collective_tag());
  collectives::allgather(*schedule, team_without_board(process, communicator), std::nullopt,
                         collectives::Blocks::packed({all.data(), all.size() * sizeof own}, sizeof own));
  schedule->rewind();
  process.progress.wait_until([&] {
    meanwhile();
    return schedule->advance(process.engine());
  });
  return all;
}

}  // namespace verbatim::runtime
