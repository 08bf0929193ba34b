#include "tools/mpiexec/plans.hpp"

#include <stdexcept>

#include "lib/system/pmi_client.hpp"
#include "tools/mpiexec/abi.hpp"
#include "tools/mpiexec/binding.hpp"

namespace verbatim::tools {
namespace {

/// Scripts that wrap a rank read Open MPI's names or Hydra's.
void add_rank_variables(Environment& variables, const Share& share, int index) {
  const auto set = [&](int value, std::initializer_list<const char*> names) {
    for (const char* name : names) variables[name] = std::to_string(value);
  };
  set(share.first_rank + index, {"MPIEXEC_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK"});
  set(share.size, {"MPIEXEC_SIZE", "OMPI_COMM_WORLD_SIZE", "PMI_SIZE"});
  set(share.first_local_rank + index,
      {"MPIEXEC_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_NODE_RANK", "MPI_LOCALRANKID"});
  set(share.local_size, {"MPIEXEC_LOCAL_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"});
}

Environment environment_of(const Options& options, const Program& program, const Environment& inherited) {
  Environment environment = program.environment;
  environment.insert(options.environment.begin(), options.environment.end());
  environment.insert(inherited.begin(), inherited.end());
  for (const auto& [name, value] : abi_variables(options, program, environment)) environment[name] = value;
  return environment;
}

}  // namespace

std::optional<long> ranks_asked_for(const Options& options) {
  if (options.programs.size() == 1) return options.programs.front().ranks;
  long ranks = 0;
  for (const Program& program : options.programs) ranks += program.ranks.value_or(1);
  return ranks;
}

std::vector<RankPlan> plan_ranks(const Options& options, const Share& share, const Environment& inherited,
                                 const std::string& socket) {
  if (options.input_rank >= share.size) {
    throw std::runtime_error("--stdin names rank " + std::to_string(options.input_rank) + ", but the ranks are 0 to " +
                             std::to_string(share.size - 1));
  }
  // A user who tells Slurm how to bind gets that, as under srun.
  const bool is_bound_already = share.launcher && inherited.contains("SLURM_CPU_BIND") &&
                                !options.placement.has_binding && !inherited.at("SLURM_CPU_BIND").ends_with("none");
  auto bindings = is_bound_already ? std::vector(share.local_size, system::allowed_cpus())
                                   : plan_bindings(options.placement, share.local_size);
  bindings.resize(share.local_size, options.placement.cpu_set);

  std::vector<RankPlan> plans;
  int first = 0;
  for (int app_number = 0; const Program& program : options.programs) {
    const int end = options.programs.size() == 1 ? share.size : first + program.ranks.value_or(1);
    std::optional<Environment> environment;
    for (int rank = std::max(first, share.first_rank); rank < std::min(end, share.first_rank + share.ranks); ++rank) {
      if (!environment) environment = environment_of(options, program, inherited);
      const int index = rank - share.first_rank;
      plans.push_back({rank, app_number, program, options.path, *environment, bindings[share.first_local_rank + index],
                       rank == options.input_rank});
      add_rank_variables(plans.back().variables, share, index);
      plans.back().variables[system::socket_variable] = socket;
    }
    first = end;
    ++app_number;
  }
  return plans;
}

}  // namespace verbatim::tools
