#include "lib/runtime/collective.hpp"

#include "lib/objects/error.hpp"
#include "lib/runtime/teams.hpp"

namespace verbatim::runtime {

void check_sizes(const collectives::Schedule& schedule) {
  // Shorter data is the program's error too, but harms nothing, and programs that other libraries accept rely on it.
  const auto& mismatch = schedule.mismatch();
  if (!mismatch || mismatch->actual < mismatch->expected) return;
  objects::fail(MPI_ERR_TRUNCATE, mismatch->actual, " bytes came where this rank's counts and types describe ",
                mismatch->expected, "; the ranks must agree on the size of each block");
}

void CollectiveTask::check_free() const {
  // One that has ended may be freed: `MPI_Request_get_status` tells a program so without consuming the request.
  if (!is_idle()) objects::fail(MPI_ERR_REQUEST, "request is a collective that is still active; wait for it first");
}

void CollectiveTask::report(MPI_Status* status) {
  for (const Copy& copy : copies) copy.out();
  fill(status, no_message);
  check_sizes(*schedule);
}

void drain(Process& process, objects::Communicator& communicator) {
  process.progress.wait_until([&] {
    process.requests.orphans.dispose_of_idle(process);
    return !process.requests.orphans.has_any_on(communicator);
  });
  const BorrowedSchedule schedule(process);
  schedule->set_tag(communicator.next_collective_tag(true));
  if (communicator.is_inter()) {
    collectives::barrier(*schedule, sides_of(communicator));
  } else {
    collectives::barrier(*schedule, team_without_board(process, communicator));
  }
  run_to_the_end(process, *schedule);
}

}  // namespace verbatim::runtime
