#include "lib/runtime/start_report.hpp"

#include <dlfcn.h>

#include <string>

#include "lib/objects/error.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/topology.hpp"

namespace verbatim::runtime {
namespace {

/// The file that the loader chose, which may not be the one that the user meant.
std::string library_file() {
  Dl_info library{};
  return ::dladdr(reinterpret_cast<void*>(&library_file), &library) != 0 ? library.dli_fname : "an unknown file";
}

std::string describe_transports(const Fabric& fabric) {
  std::string text;
  for (const protocols::Transport* transport : fabric.transports()) {
    const std::string device = transport->device();
    text += objects::text_of(text.empty() ? "" : " and ", transport->name(), device.empty() ? "" : " on ", device);
  }
  return text.empty() ? "none" : text;
}

}  // namespace

void report_start(const system::Launcher& launcher, const Fabric& fabric) {
  system::warn(objects::text_of("rank ", launcher.rank(), " of ", launcher.size(), " on ", system::host_name(),
                                ": Verbatim " VERBATIM_VERSION " from ", library_file(), "; launcher ", launcher.name(),
                                "; transport ", describe_transports(fabric), "; processors ",
                                system::cpus_text(system::allowed_cpus())));
}

}  // namespace verbatim::runtime
