// Tells a communicator's collectives where its ranks are, and gives them their shared memory.
#pragma once

#include <memory>
#include <optional>

#include "lib/collectives/team.hpp"
#include "lib/objects/communicator.hpp"
#include "lib/runtime/fabric.hpp"
#include "protocols/worker/worker.hpp"

namespace verbatim::collectives {
class Schedule;
namespace host {
class Arena;
}
}  // namespace verbatim::collectives

namespace verbatim::runtime {

class Process;
struct Job;

/// Null without shared memory. The ranks of a host call this together.
std::shared_ptr<collectives::host::Arena> open_arena(const system::Settings& settings, const Fabric& fabric,
                                                     std::optional<system::HostMemory>& host,
                                                     protocols::Worker& worker);

void print_board_counters(const Job& job, int rank);

enum class Form { blocking, nonblocking, persistent };

/// The team of an intracommunicator. A persistent collective's board lasts as long as its schedule.
collectives::Team team_for(Process& process, objects::Communicator& communicator, Form form,
                           collectives::Schedule& schedule);
/// The ranks of this side, for a collective of the library's own.
collectives::Team team_without_board(Process& process, objects::Communicator& communicator);

}  // namespace verbatim::runtime
