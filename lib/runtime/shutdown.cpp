#include <unistd.h>

#include <cstdio>

#include "lib/objects/error.hpp"
#include "lib/runtime/check.hpp"
#include "lib/runtime/counters.hpp"
#include "lib/runtime/hang_report.hpp"
#include "lib/runtime/process.hpp"
#include "lib/runtime/timeline.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::runtime {

void Process::finish() {
  // The standard lets these callbacks use all of MPI.
  self->attributes.clear(*self);
  world->attributes.clear(*world);

  // Once every rank has passed the first barrier, every envelope has arrived, and so every match has been made.
  // After the second, every matched transfer has ended. Only then may unmatched messages and their memory go.
  const auto keep_working = [&] {
    watch_for_hang();
    return progress();
  };
  for (int barrier = 0; barrier < 2; ++barrier) {
    while (progress()) {
    }
    wait_until([&] { return engine->is_quiet(); });
    launcher->barrier(keep_working);
  }
  if (settings.stats) print_counters(*engine, launcher->rank());
  if (settings.report_unreceived) report_unreceived(*this);
  if (check) check->finish();
  if (timeline) timeline->finish();

  dispose_of_idle_orphans();
  if (!lock.is_in_use()) plain_sizes = {};
  engine.reset();
  fabric.reset();
  send_buffers.clear();
  spare_schedules.clear();
  launcher->finalize();
  lock.set_in_use(true);
  stage = Stage::finished;
}

void Process::abort(int exit_status, std::string_view message) {
  const std::string who =
      launcher ? objects::text_of("rank ", launcher->rank(), " on ", system::host_name(), ": ") : "";
  std::fflush(nullptr);
  if (timeline) timeline->flush();
  system::warn(who + std::string(message));
  if (launcher && stage != Stage::finished) launcher->abort(exit_status);
  _exit(exit_status);
}

}  // namespace verbatim::runtime
