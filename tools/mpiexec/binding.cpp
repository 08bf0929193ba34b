#include "tools/mpiexec/binding.hpp"

#include <cstdlib>
#include <stdexcept>

#include "lib/system/cpu_quota.hpp"

namespace verbatim::tools {
namespace {

using system::CpuSet;
using system::Level;

std::vector<CpuSet> allowed(Level level) {
  // Loading hwloc's plug-ins takes longer than starting a job, and they describe only devices.
  ::setenv("HWLOC_PLUGINS_PATH", "", 1);
  return system::allowed_parts(level);
}

/// Cuts the first `used` parts into a consecutive share for each rank.
std::vector<CpuSet> share_out(const std::vector<CpuSet>& parts, std::size_t used, std::size_t ranks) {
  std::vector<CpuSet> shares(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    for (std::size_t part = rank * used / ranks; part < (rank + 1) * used / ranks; ++part) {
      shares[rank].insert(parts[part].begin(), parts[part].end());
    }
  }
  return shares;
}

std::vector<CpuSet> even_shares(std::size_t ranks) {
  if (ranks == 1 || ranks > system::allowed_cpus().size()) return {};
  auto parts = allowed(Level::core);
  if (parts.size() < ranks) parts = allowed(Level::hwthread);
  if (parts.size() < ranks) return {};
  return share_out(parts, parts.size(), ranks);
}

std::vector<CpuSet> fixed_shares(Level level, std::size_t each, std::size_t ranks) {
  const auto parts = allowed(level);
  if (each * ranks <= parts.size()) return share_out(parts, each * ranks, ranks);
  throw std::runtime_error("--cpus-per-rank needs " + std::to_string(each * ranks) + " cores for this job, but only " +
                           std::to_string(parts.size()) + " are allowed; ask for fewer, or leave it out");
}

std::vector<CpuSet> one_each(Level level, std::size_t ranks) {
  const auto parts = allowed(level);
  std::vector<CpuSet> shares;
  for (std::size_t rank = 0; rank < ranks && !parts.empty(); ++rank) shares.push_back(parts[rank % parts.size()]);
  return shares;
}

}  // namespace

std::vector<CpuSet> plan_bindings(const Options& options, int ranks) {
  if (options.bind_to == BindTo::none) return {};
  const Level level = options.bind_to == BindTo::hwthread  ? Level::hwthread
                      : options.bind_to == BindTo::numa    ? Level::numa
                      : options.bind_to == BindTo::package ? Level::package
                                                           : Level::core;
  if (options.cpus_per_rank) {
    return fixed_shares(level == Level::hwthread ? level : Level::core, *options.cpus_per_rank, ranks);
  }
  return options.bind_to == BindTo::share ? even_shares(ranks) : one_each(level, ranks);
}

int count_allowed_cores() {
  return std::max(1, static_cast<int>(system::within_cpu_quota(allowed(Level::core).size())));
}

}  // namespace verbatim::tools
