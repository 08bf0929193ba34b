#include "tools/info/host.hpp"

#include <cstdlib>
#include <exception>
#include <utility>

#include "lib/system/launcher.hpp"
#include "lib/system/topology.hpp"
#include "lib/transport/shm/shm.hpp"
#include "lib/transport/tcp/interface.hpp"
#include "lib/transport/tcp/tcp.hpp"
#include "lib/transport/verbs/addressing.hpp"
#include "lib/transport/verbs/verbs.hpp"

namespace verbatim::tools {
namespace {

using namespace transport::verbs;
using system::TransportKind;

std::unique_ptr<protocols::Transport> open_shm(const system::Settings& settings, system::Launcher& launcher) {
  system::HostMemory host(launcher);
  return transport::open_shm(settings, launcher, host);
}

std::string use_of(TransportKind kind, const std::vector<Trial>& trials, const system::Settings& settings) {
  const auto works = [&](TransportKind which) { return trials.at(static_cast<std::size_t>(which)).works; };
  if (settings.transport && settings.transport != kind) return "no: VERBATIM_TRANSPORT names another";
  if (settings.transport) return works(kind) ? "all traffic" : "named, so start-up fails";
  if (!works(kind)) return "no";
  if (kind == TransportKind::shm) return "within a host";
  return kind == TransportKind::tcp && works(TransportKind::verbs) ? "if a host lacks verbs" : "between hosts";
}

std::string why_chosen(const Endpoint& chosen, std::size_t usable_ports) {
  const char* reason = usable_ports == 1 ? "the only port that can serve"
                                         : "InfiniBand comes before RoCE, then the fastest, then the nearest";
  return "chosen, with GID index " + std::to_string(chosen.gid.gid_index) + ": " + reason;
}

}  // namespace

std::vector<Trial> try_transports(const system::Settings& settings) {
  // Under a launcher, each copy of this tool looks at its own host, and joins no job.
  ::unsetenv("PMI_FD");
  ::unsetenv("PMI_PORT");
  ::unsetenv("PMIX_NAMESPACE");
  system::Settings alone = settings;
  alone.task_farm = true;
  alone.stats = false;
  const auto launcher = system::Launcher::connect(alone);

  std::vector<Trial> trials;
  for (const auto& [name, open] :
       {std::pair{"shm", &open_shm}, {"verbs", &transport::open_verbs}, {"tcp", &transport::open_tcp}}) {
    try {
      const auto opened = open(alone, *launcher);
      trials.push_back({name, true, opened->device(), opened->costs()});
    } catch (const std::exception& error) {
      trials.push_back({name, false, error.what()});
    }
  }
  // A job of one host listens on loopback, which says nothing of the address that other hosts would call.
  if (Trial& tcp = trials.back(); tcp.works) {
    try {
      tcp.detail = text_of(transport::tcp::choose_address(settings.tcp_interface, true));
    } catch (const std::exception& error) {
      tcp.detail = std::string("only within this host: ") + error.what();
    }
  }
  return trials;
}

Table transport_table(const std::vector<Trial>& trials, const system::Settings& settings) {
  Table table{"transports", "Transports", {"transport", "works", "used", "detail"}};
  for (int kind = 0; const Trial& trial : trials) {
    table.rows.push_back(
        {trial.name, trial.works ? "yes" : "no", use_of(TransportKind{kind++}, trials, settings), trial.detail});
  }
  return table;
}

Table port_table(const system::Settings& settings) {
  Table table{"ports", "RDMA ports", {"device", "port", "state", "link", "near", "verdict"}};
  std::vector<Endpoint> endpoints;
  std::size_t usable_ports = 0;
  for (const Port& port : survey_ports(settings.verbs.partition_key)) {
    const std::string defect = add_endpoints(port, settings.verbs, endpoints);
    usable_ports += defect.empty();
    std::string link = port.attributes.link_layer == IBV_LINK_LAYER_ETHERNET ? "Ethernet" : "InfiniBand";
    if (defect.empty()) link += ", " + std::to_string(endpoints.back().fabric.megabits) + " Mb/s";
    const bool is_known = port.defect.empty();
    table.rows.push_back({port.device, std::to_string(port.number),
                          is_known ? ibv_port_state_str(port.attributes.state) : "", is_known ? link : "",
                          port.is_near ? "yes" : "no", defect.empty() ? "could serve" : defect});
  }
  if (endpoints.empty()) return table;
  const Endpoint& chosen = best_endpoint(endpoints, fabrics_of(endpoints, 0).fabrics.front());
  for (std::vector<std::string>& row : table.rows) {
    if (row[0] == chosen.port.device && row[1] == std::to_string(chosen.port.number))
      row.back() = why_chosen(chosen, usable_ports);
  }
  return table;
}

Table topology_table() {
  using system::Level;
  Table table{"topology", "Processors that this process may use", {"part", "count", "processors"}};
  for (const auto& [name, level] : {std::pair{"packages", Level::package}, {"NUMA nodes", Level::numa}}) {
    const std::vector<system::CpuSet> parts = system::allowed_parts(level);
    std::string lists;
    for (const system::CpuSet& part : parts) lists.append(lists.empty() ? "" : " | ").append(system::cpus_text(part));
    table.rows.push_back({name, std::to_string(parts.size()), lists});
  }
  const system::CpuSet all = system::allowed_cpus();
  table.rows.push_back({"cores", std::to_string(system::allowed_parts(Level::core).size()), system::cpus_text(all)});
  table.rows.push_back({"hardware threads", std::to_string(all.size()), system::cpus_text(all)});
  return table;
}

}  // namespace verbatim::tools
