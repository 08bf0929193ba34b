// This rank's part in a running job: its transports, the worker on top of them, and the worker's clients.
#pragma once

#include <memory>

#include "lib/objects/object.hpp"
#include "lib/runtime/fabric.hpp"
#include "lib/runtime/operators.hpp"
#include "lib/system/launcher.hpp"
#include "lib/system/settings.hpp"
#include "protocols/rma/windows.hpp"
#include "protocols/tagged/engine.hpp"
#include "protocols/worker/job_barrier.hpp"

namespace verbatim::collectives::host {
class Arena;
}

namespace verbatim::collectives::aggregated {
struct Aggregator;
}

namespace verbatim::runtime {

class Check;
class Proxy;
class Timeline;

struct Job {
  /// All ranks of the job call this together.
  Job(const system::Settings& settings, system::Launcher& launcher, const objects::Handles& handles);
  ~Job();

  const bool is_host_crowded;
  /// Whether rank 0 has a GPU. All ranks take its word, since their collectives must agree.
  const bool may_have_devices;
  Fabric fabric;
  std::unique_ptr<Check> check;
  std::unique_ptr<Timeline> timeline;

  protocols::Directory directory;
  protocols::Worker worker;
  protocols::Transfers transfers;
  protocols::Engine engine;
  protocols::JobBarrier barrier;
  Operators operators;
  protocols::rma::Windows windows;
  /// Null without shared memory. A communicator that the program never frees may outlive the job.
  std::shared_ptr<collectives::host::Arena> arena;
  std::shared_ptr<collectives::aggregated::Aggregator> aggregator;  ///< Null unless the settings name one.
  std::unique_ptr<Proxy> proxy;  ///< Null until a kernel or a stream first communicates.

 private:
  struct Meeting;
  static Meeting meet_the_other_ranks(const system::Settings& settings, system::Launcher& launcher);
  Job(const system::Settings& settings, system::Launcher& launcher, const objects::Handles& handles, Meeting meeting);

  std::optional<int> rank_to_print_;
};

}  // namespace verbatim::runtime
