#include "lib/runtime/collective.hpp"

#include "lib/objects/error.hpp"

namespace verbatim::runtime {

void check_sizes(const collectives::Schedule& schedule) {
  // Shorter data is the program's error too, but harms nothing, and programs that other libraries accept rely on it.
  const auto& mismatch = schedule.mismatch();
  if (!mismatch || mismatch->actual < mismatch->expected) return;
  objects::fail(MPI_ERR_TRUNCATE, mismatch->actual, " bytes came where this rank's counts and types describe ",
                mismatch->expected, "; the ranks must agree on the size of each block");
}

Task::Outcome CollectiveTask::advance(Process& process) {
  const std::size_t before = schedule->steps_taken();
  if (schedule->advance(*process.engine)) return Outcome::finished;
  return schedule->steps_taken() == before ? Outcome::stuck : Outcome::moved;
}

void CollectiveTask::check_free() const {
  // One that has ended may be freed: `MPI_Request_get_status` tells a program so without consuming the request.
  if (!is_idle()) objects::fail(MPI_ERR_REQUEST, "request is a collective that is still active; wait for it first");
}

void CollectiveTask::report(MPI_Status* status) {
  fill(status, no_message);
  check_sizes(*schedule);
}

std::span<const int> hosts_of(Process& process, objects::Communicator& communicator) {
  if (process.fabric->spans_hosts() && communicator.hosts.empty()) {
    for (const objects::Member& member : communicator.locals().members) {
      communicator.hosts.push_back(process.launcher->host_of(static_cast<int>(member.peer)));
    }
  }
  return communicator.hosts;
}

}  // namespace verbatim::runtime
