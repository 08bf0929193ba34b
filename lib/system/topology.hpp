// The processors of this host, from hwloc. Its load takes milliseconds, so a rank waits until it needs them.
#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

namespace verbatim::system {

/// The operating system's numbers of some hardware threads.
using CpuSet = std::set<int>;

enum class Level { hwthread, core, l3cache, numa, package };

/// Such as "0-3,8".
std::string cpus_text(const CpuSet& cpus);

/// What this thread's affinity and cgroup allow. This alone needs no topology.
CpuSet allowed_cpus();
/// Returns false, with `errno` set, if the kernel refuses.
bool bind_to(const CpuSet& cpus);
/// Where `ranks` ranks outnumber the allowed hardware threads, moves this thread to the one that falls to its index
/// when they are dealt round. It stays free to move on.
void move_to_dealt_cpu(std::size_t index, std::size_t ranks);

/// The allowed hardware threads of each core or other part that has any, with neighbours next to each other.
std::vector<CpuSet> allowed_parts(Level level);

/// The numbers of the last-level cache, the NUMA node and the package that this thread is bound within, or else -1.
std::array<int, 3> parts_around_this_thread();

/// The hardware threads that are closest to an RDMA adapter. Empty if the host does not say.
CpuSet cpus_near_adapter(const std::string& device);

}  // namespace verbatim::system
