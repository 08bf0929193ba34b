#include "tools/mpiexec/binding.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <stdexcept>

#include "lib/system/cpu_quota.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::tools {
namespace {

using system::CpuSet;
using system::Level;
using Parts = std::vector<CpuSet>;

/// A host that reports no such part counts as one.
Parts allowed(Level level) {
  // Loading hwloc's plug-ins takes longer than starting a job, and they describe only devices.
  ::setenv("HWLOC_PLUGINS_PATH", "", 1);
  const Parts parts = system::allowed_parts(level);
  return parts.empty() ? Parts{system::allowed_cpus()} : parts;
}

/// What each such part has of the region.
Parts within(const CpuSet& region, Level level) {
  static std::map<Level, Parts> known;
  if (!known.contains(level)) known[level] = allowed(level);
  Parts parts = known[level];
  for (CpuSet& part : parts) std::erase_if(part, [&](int cpu) { return !region.contains(cpu); });
  std::erase(parts, CpuSet{});
  return parts;
}

Level unit_of(const Placement& placement) {
  return placement.counts_hwthreads || placement.bind_to == Level::hwthread ? Level::hwthread : Level::core;
}

/// Cuts the first `used` parts into a consecutive share for each rank.
Parts share_out(const Parts& parts, std::size_t used, std::size_t ranks) {
  Parts shares(ranks);
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    for (std::size_t part = rank * used / ranks; part < (rank + 1) * used / ranks; ++part) {
      shares[rank].insert(parts[part].begin(), parts[part].end());
    }
  }
  return shares;
}

/// Empty where the ranks share the whole region.
Parts plan_within(const CpuSet& region, const Placement& placement, std::size_t ranks) {
  if (placement.cpus_per_rank) {
    const Parts parts = within(region, unit_of(placement));
    const std::size_t needed = *placement.cpus_per_rank * ranks;
    if (needed <= parts.size()) return share_out(parts, needed, ranks);
    throw std::runtime_error(std::to_string(*placement.cpus_per_rank) + " for each rank needs " +
                             std::to_string(needed) + " cores, but only " + std::to_string(parts.size()) +
                             " are allowed in processors " + system::cpus_text(region) + "; ask for fewer");
  }
  if (placement.bind_to) {
    const Parts parts = within(region, placement.bind_to == Level::core ? unit_of(placement) : *placement.bind_to);
    Parts shares(ranks);
    for (std::size_t rank = 0; rank < ranks; ++rank) shares[rank] = parts[rank % parts.size()];
    return shares;
  }
  if (ranks == 1 || ranks > region.size()) return {};
  Parts parts = within(region, unit_of(placement));
  if (parts.size() < ranks) parts = within(region, Level::hwthread);
  return parts.size() < ranks ? Parts{} : share_out(parts, parts.size(), ranks);
}

}  // namespace

void confine(const Placement& placement) {
  if (placement.cpu_set.empty()) return;
  const CpuSet own = system::allowed_cpus();
  if (!std::ranges::includes(own, placement.cpu_set)) {
    throw std::runtime_error("--cpu-set has processors " + system::cpus_text(placement.cpu_set) + ", but only " +
                             system::cpus_text(own) + " are allowed");
  }
  if (!system::bind_to(placement.cpu_set)) system::throw_errno("cannot use --cpu-set");
}

Parts plan_bindings(const Placement& placement, int ranks) {
  if (placement.is_unbound) return {};
  if (!placement.spread) return plan_within(system::allowed_cpus(), placement, ranks);

  const Parts regions = allowed(*placement.spread);
  const auto size = static_cast<std::size_t>(ranks);
  const std::size_t in_a_row = placement.deals_to_parts.value_or(!placement.ranks_each)
                                   ? 1
                                   : placement.ranks_each.value_or((size + regions.size() - 1) / regions.size());
  std::vector<std::vector<std::size_t>> members(regions.size());
  for (std::size_t rank = 0; rank < size; ++rank) members[rank / in_a_row % regions.size()].push_back(rank);
  Parts bindings(size);
  for (std::size_t region = 0; region < regions.size(); ++region) {
    if (members[region].empty()) continue;
    const Parts shares = plan_within(regions[region], placement, members[region].size());
    for (std::size_t index = 0; index < members[region].size(); ++index)
      bindings[members[region][index]] = shares.empty() ? regions[region] : shares[index];
  }
  return bindings;
}

std::optional<int> ranks_for_each_host(const Placement& placement) {
  if (!placement.ranks_each || !placement.spread) return placement.ranks_each;
  return std::min<std::size_t>(*placement.ranks_each * allowed(*placement.spread).size(), INT_MAX);
}

int ranks_that_fit(const Placement& placement) {
  const Level unit = placement.counts_hwthreads ? Level::hwthread : Level::core;
  return std::max(
      1, static_cast<int>(system::within_cpu_quota(allowed(unit).size())) / placement.cpus_per_rank.value_or(1));
}

}  // namespace verbatim::tools
