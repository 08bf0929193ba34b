#include "tools/mpiexec/hand_over.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>

#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

using Command = std::vector<std::string>;

void append(Command& command, const Command& words) { command.insert(command.end(), words.begin(), words.end()); }

std::optional<int> slurm_number(const char* variable) {
  const char* text = std::getenv(variable);
  return text ? system::parse_int(text) : std::nullopt;
}

/// The program behind `env`, which sets its folder and variables in the same way under every launcher.
Command program_words(const Options& options, const Program& program) {
  Environment environment = program.environment;
  environment.insert(options.environment.begin(), options.environment.end());
  if (environment.empty() && !program.folder) return program.arguments;
  Command command{"env"};
  if (program.folder) command.push_back("--chdir=" + *program.folder);
  command.emplace_back("--");
  for (const auto& [name, value] : environment) command.emplace_back(name).append("=").append(value);
  // env would take a program with an equals sign in its name for another variable.
  append(command, {"nice", "-n0", "--"});
  append(command, program.arguments);
  return command;
}

std::string binding_for(BindTo level, const std::array<const char*, 5>& names) {
  return names.at(static_cast<std::size_t>(level) - static_cast<std::size_t>(BindTo::core));
}

/// A --cpu-bind replaces any earlier one, and SLURM_CPU_BIND, so one value must say everything.
std::string slurm_binding(const Options& options) {
  std::string binding;
  if (options.bind_to != BindTo::share) {
    binding = binding_for(options.bind_to, {"cores", "threads", "ldoms", "sockets", "none"});
  } else if (const char* inherited = std::getenv("SLURM_CPU_BIND"); inherited && options.report_bindings) {
    binding = inherited;
  }
  if (options.report_bindings) binding += binding.empty() ? "verbose" : ",verbose";
  return binding;
}

Command slurm_command(const Options& options) {
  if (options.programs.size() > 1) {
    throw std::runtime_error("several programs cannot be handed to Slurm; use srun --mpi=pmi2 --multi-prog");
  }
  const Program& program = options.programs.front();
  Command command{"srun", "--mpi=pmi2", "--kill-on-bad-exit", "--export=ALL"};
  if (program.ranks) {
    // Slurm would otherwise hold the step to the allocation's nodes and tasks, which other launchers do not.
    append(command, {"--ntasks=" + std::to_string(*program.ranks),
                     "--nodes=" + std::to_string(std::min(*program.ranks, *slurm_number("SLURM_JOB_NUM_NODES")))});
    if (*program.ranks > slurm_number("SLURM_NTASKS").value_or(0)) command.emplace_back("--overcommit");
  }
  if (options.cpus_per_rank) command.push_back("--cpus-per-task=" + std::to_string(*options.cpus_per_rank));
  if (const std::string binding = slurm_binding(options); !binding.empty()) command.push_back("--cpu-bind=" + binding);
  if (options.label) command.emplace_back("--label");
  append(command, program_words(options, program));
  return command;
}

Command hydra_command(const Options& options) {
  Command command{"mpiexec.hydra"};
  append(command, options.host_file ? Command{"-f", *options.host_file} : Command{"-hosts", options.hosts});
  if (options.cpus_per_rank) {
    append(command, {"-bind-to", "core:" + std::to_string(*options.cpus_per_rank)});
  } else if (options.bind_to != BindTo::share) {
    append(command, {"-bind-to", binding_for(options.bind_to, {"core", "hwthread", "numa", "socket", "none"})});
  }
  if (options.report_bindings) setenv("HYDRA_TOPO_DEBUG", "1", 1);
  if (options.label) command.emplace_back("-prepend-rank");
  for (const Program& program : options.programs) {
    if (&program != &options.programs.front()) command.emplace_back(":");
    if (program.ranks) append(command, {"-n", std::to_string(*program.ranks)});
    append(command, program_words(options, program));
  }
  return command;
}

[[noreturn]] void become(const Options& options, Command command, const std::string& remedy) {
  const std::string launcher = command.front();
  const char* path = std::getenv("PATH");
  const auto has_it = [&](std::string_view folder) {
    return access((std::string(folder) + '/' + launcher).c_str(), X_OK) == 0;
  };
  if (std::ranges::any_of(system::split(path ? path : "", ':'), has_it)) {
    if (options.timeout_seconds) {
      command.insert(command.begin(),
                     {"timeout", "--foreground", "--kill-after=5", std::to_string(*options.timeout_seconds)});
    }
    std::vector<char*> words(command.size() + 1);
    std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
    execvp(words.front(), words.data());
  }
  throw std::runtime_error("this job spans hosts, which needs " + launcher + " on the PATH; " + remedy);
}

}  // namespace

void hand_over_if_remote(const Options& options) {
  if (options.host_file || options.names_remote_host) {
    become(options, hydra_command(options), "it is in Debian's and conda-forge's package mpich");
  }
  if (options.hosts.empty() && slurm_number("SLURM_JOB_NUM_NODES") > 1) {
    become(options, slurm_command(options), "to stay on this node, add --host localhost");
  }
}

}  // namespace verbatim::tools
