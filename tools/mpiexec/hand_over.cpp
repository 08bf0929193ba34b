#include "tools/mpiexec/hand_over.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "lib/system/descriptor_offer.hpp"
#include "lib/system/text.hpp"
#include "tools/mpiexec/binding.hpp"
#include "tools/mpiexec/reports.hpp"
#include "tools/mpiexec/supervisor.hpp"

namespace verbatim::tools {
namespace {

void append(Words& command, const Words& words) { command.insert(command.end(), words.begin(), words.end()); }

std::optional<int> number_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text ? system::parse_int(text) : std::nullopt;
}

/// The tasks bind their ranks, unless the user has left that to Slurm.
bool slurm_binds(const Placement& placement) { return std::getenv("SLURM_CPU_BIND") && !placement.has_binding; }

Words slurm_command(const Options& options) {
  const Placement& placement = options.placement;
  Words command{"srun", "--mpi=pmi2", "--kill-on-bad-exit", "--disable-status", "--export=ALL"};
  const std::optional<int> each = ranks_for_each_host(placement);
  long nodes = number_in("SLURM_JOB_NUM_NODES").value_or(1);
  std::optional<long> ranks = ranks_asked_for(options);
  if (!ranks && each) ranks = nodes * *each;
  if (ranks) {
    // Slurm would otherwise hold the step to the allocation's nodes and tasks, which other launchers do not.
    nodes = std::min(nodes, (*ranks + each.value_or(1) - 1) / each.value_or(1));
    append(command, {"--ntasks=" + std::to_string(*ranks), "--nodes=" + std::to_string(nodes)});
    if (each) command.push_back("--ntasks-per-node=" + std::to_string((*ranks + nodes - 1) / nodes));
    if (*ranks > number_in("SLURM_NTASKS").value_or(0)) command.emplace_back("--overcommit");
  }
  if (placement.deals_to_hosts) command.emplace_back("--distribution=cyclic");
  if (!slurm_binds(placement)) command.emplace_back("--cpu-bind=none");
  command.push_back("--input=" + (options.input_rank < 0 ? "none" : std::to_string(options.input_rank)));
  return command;
}

/// Each host's `slots` become its ranks. It takes the user's flags for the job, or for one program.
std::vector<Host> place_ranks(const Placement& placement, std::vector<Host> hosts, std::optional<long> ranks) {
  const std::optional<int> each = ranks_for_each_host(placement);
  long slots = 0;
  for (Host& host : hosts) slots += host.slots = each.value_or(host.slots);
  const std::vector<long> counts = count_ranks(hosts, ranks.value_or(slots), placement.deals_to_hosts);
  for (std::size_t index = 0; index < hosts.size(); ++index) hosts[index].slots = static_cast<int>(counts[index]);
  std::erase_if(hosts, [](const Host& host) { return host.slots == 0; });
  return hosts;
}

std::vector<Host> place_each_program(const Options& options) {
  std::vector<Host> placed;
  for (const Program& program : options.programs) {
    if (program.host_lists.empty()) throw std::runtime_error("give --host to every program, or to only one");
    Placement own = options.placement;
    own.host_lists = program.host_lists;
    for (const Host& host : place_ranks(own, hosts_of(own), program.ranks.value_or(1))) {
      const auto earlier = std::ranges::find(placed, host.name, &Host::name);
      if (earlier == placed.end()) {
        placed.push_back(host);
      } else if (earlier + 1 == placed.end()) {
        earlier->slots += host.slots;
      } else {
        throw std::runtime_error("the programs come back to " + host.name + "; put those of one host side by side");
      }
    }
  }
  return placed;
}

/// Hydra goes round the hosts, and gives each its number of ranks at each turn. It cannot skip one.
Words hydra_command(const Options& options, std::vector<Host> hosts) {
  if (options.input_rank > 0) throw std::runtime_error("on several hosts outside Slurm, --stdin takes only 0 or none");
  const bool has_own_hosts =
      std::ranges::count_if(options.programs, [](const Program& program) { return !program.host_lists.empty(); }) > 1;
  hosts = has_own_hosts ? place_each_program(options)
                        : place_ranks(options.placement, std::move(hosts), ranks_asked_for(options));
  const bool takes_turns = options.placement.deals_to_hosts && !has_own_hosts &&
                           std::ranges::is_sorted(hosts, std::greater{}, &Host::slots) &&
                           hosts.front().slots - hosts.back().slots <= 1;
  long ranks = 0;
  std::string list;
  for (const Host& host : hosts) {
    ranks += host.slots;
    list += (list.empty() ? "" : ",") + host.name + ':' + std::to_string(takes_turns ? 1 : host.slots);
  }
  return {"mpiexec.hydra", "-hosts", list, "-bind-to", "none", "-n", std::to_string(ranks)};
}

void require(const std::string& launcher, const std::string& remedy) {
  const char* path = std::getenv("PATH");
  const auto has_it = [&](std::string_view folder) {
    return access((std::string(folder) + '/' + launcher).c_str(), X_OK) == 0;
  };
  if (std::ranges::none_of(system::split(path ? path : "", ':'), has_it))
    throw std::runtime_error("this job spans hosts, which needs " + launcher + " on the PATH; " + remedy);
}

/// From a list such as "4(x2),3".
std::optional<int> slurm_tasks_on_this_node() {
  const char* list = std::getenv("SLURM_STEP_TASKS_PER_NODE");
  int node = number_in("SLURM_NODEID").value_or(0);
  for (const std::string_view entry : system::split(list ? list : "", ',')) {
    const std::size_t bracket = entry.find("(x");
    node -= bracket == std::string_view::npos
                ? 1
                : system::parse_int(entry.substr(bracket + 2, entry.size() - bracket - 3)).value_or(1);
    if (node < 0) return system::parse_int(entry.substr(0, bracket));
  }
  return std::nullopt;
}

}  // namespace

bool is_remote(const std::vector<Host>& hosts) {
  return hosts.empty() ? number_in("SLURM_JOB_NUM_NODES") > 1 : !std::ranges::all_of(hosts, &Host::is_local);
}

int run_remotely(const Options& options, std::vector<Host> hosts) {
  const bool is_slurm = hosts.empty();
  Words command = is_slurm ? slurm_command(options) : hydra_command(options, std::move(hosts));
  require(command.front(), is_slurm ? "to stay on this node, add --host localhost"
                                    : "it is in Debian's and conda-forge's package mpich");
  // What an outer job's Hydra has left must not pass for this job's.
  ::unsetenv("MPI_LOCALRANKID");
  const std::string mark = '@' + std::to_string(system::random_secret()[0]) + '.';
  append(command, {std::filesystem::read_symlink("/proc/self/exe"), std::string(task_flag), mark});
  for (const std::string& word : options.words) command.push_back('+' + word);
  return supervise(options, command, mark, !is_slurm);
}

bool is_first_task_of_hydra() { return number_in("MPI_LOCALRANKID") && number_in("PMI_RANK") == 0; }

Share share_of_task(std::string mark) {
  const bool is_hydra = number_in("MPI_LOCALRANKID").has_value();
  const std::optional<int> socket = number_in("PMI_FD"), rank = number_in("PMI_RANK"), size = number_in("PMI_SIZE");
  const std::optional<int> local_rank = number_in(is_hydra ? "MPI_LOCALRANKID" : "SLURM_LOCALID");
  const std::optional<int> local_size = is_hydra ? number_in("MPI_LOCALNRANKS") : slurm_tasks_on_this_node();
  if (!socket || !rank || !size || !local_rank || !local_size || *local_rank >= *local_size ||
      ::fcntl(*socket, F_SETFD, FD_CLOEXEC) != 0)
    throw std::runtime_error("the launcher has not told this task its rank and its place on the host");
  return {.size = *size,
          .first_rank = *rank,
          .ranks = 1,
          .first_local_rank = *local_rank,
          .local_size = *local_size,
          .launcher = system::Descriptor(*socket),
          .mark = std::move(mark)};
}

}  // namespace verbatim::tools
