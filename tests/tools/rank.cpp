// A rank for the tests of mpiexec. Its argument says how rank 1 misbehaves, or what all do.
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "lib/system/files.hpp"
#include "lib/system/host_memory.hpp"
#include "lib/system/launcher.hpp"

int main(int argc, char** argv) {
  using namespace verbatim::system;
  const std::string_view action = argc > 1 ? argv[1] : "";
  const auto launcher = Launcher::connect(Settings::from_environment());
  launcher->barrier({});
  if (action == "greet") std::printf("%d app %d\n", launcher->rank(), launcher->app_number().value_or(-1));
  if (action == "crowded") std::puts(HostMemory(*launcher).is_crowded() ? "crowded" : "roomy");
  if (action == "launcher")
    std::printf("%s", read_file("/proc/" + std::to_string(launcher->process()) + "/comm").c_str());
  if (launcher->rank() == 1) {
    if (action == "crash") ::raise(SIGKILL);
    if (action == "abort") launcher->abort(7);
    if (action == "leave") return 0;
  }
  launcher->barrier({});
  launcher->finalize();
  if (action == "fail-late") {
    if (launcher->rank() == 1) return 5;
    ::usleep(200'000);
    std::puts("rank 0 finished");
  }
  return 0;
}
