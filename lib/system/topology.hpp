// The processors of this host, from hwloc. Its load takes milliseconds, so ranks that need only shared memory skip it.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace verbatim::system {

/// The operating system's numbers of some hardware threads.
using CpuSet = std::set<int>;

enum class Level { hwthread, core, numa, package };

/// Such as "0-3,8".
std::string cpus_text(const CpuSet& cpus);

/// What this thread's affinity and cgroup allow. This alone needs no topology.
CpuSet allowed_cpus();
/// Returns false, with `errno` set, if the kernel refuses.
bool bind_to(const CpuSet& cpus);
/// Where `seats` ranks outnumber the allowed hardware threads, moves this thread to the one that falls to its seat when
/// they are dealt round. It stays free to move on.
void move_to_dealt_cpu(std::size_t seat, std::size_t seats);

/// The allowed hardware threads of each core or other part that has any, with neighbours next to each other.
std::vector<CpuSet> allowed_parts(Level level);

/// The hardware threads that are closest to an RDMA adapter. Empty if the host does not say.
CpuSet cpus_near_adapter(const std::string& device);

}  // namespace verbatim::system
