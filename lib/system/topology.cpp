#include "lib/system/topology.hpp"

#include <hwloc.h>
#include <hwloc/linux.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <memory>

#include "lib/system/errors.hpp"

namespace verbatim::system {
namespace {

/// One `cpu_set_t` is too small for the largest machines.
using KernelMask = std::array<cpu_set_t, 16>;
using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Topology load_only(std::initializer_list<hwloc_obj_type_t> types) {
  hwloc_topology_t created = nullptr;
  if (hwloc_topology_init(&created) != 0) throw_errno("hwloc cannot start");
  Topology topology(created, hwloc_topology_destroy);
  hwloc_topology_set_all_types_filter(created, HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const hwloc_obj_type_t type : types) hwloc_topology_set_type_filter(created, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  // This component visits every processor in turn, to learn nothing that Linux does not tell.
  hwloc_topology_set_components(created, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (hwloc_topology_load(created) != 0) throw_errno("hwloc cannot read this host's topology");
  return topology;
}

CpuSet to_set(hwloc_const_bitmap_t bitmap) {
  CpuSet cpus;
  for (int cpu = hwloc_bitmap_first(bitmap); cpu >= 0; cpu = hwloc_bitmap_next(bitmap, cpu)) cpus.insert(cpu);
  return cpus;
}

}  // namespace

std::string cpus_text(const CpuSet& cpus) {
  std::string text;
  for (const int cpu : cpus) {
    if (!cpus.contains(cpu - 1)) {
      text.append(text.empty() ? "" : ",").append(std::to_string(cpu));
    } else if (!cpus.contains(cpu + 1)) {
      text.append("-").append(std::to_string(cpu));
    }
  }
  return text;
}

CpuSet allowed_cpus() {
  KernelMask mask{};
  if (::sched_getaffinity(0, sizeof mask, mask.data()) != 0) throw_errno("cannot read the processor affinity");
  CpuSet cpus;
  const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
  for (int cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.insert(cpu);
  }
  return cpus;
}

bool bind_to(const CpuSet& cpus) {
  KernelMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  return ::sched_setaffinity(0, sizeof mask, mask.data()) == 0;
}

void move_to_dealt_cpu(std::size_t index, std::size_t ranks) {
  const CpuSet allowed = allowed_cpus();
  const int dealt = *std::next(allowed.begin(), static_cast<std::ptrdiff_t>(index % allowed.size()));
  if (ranks > allowed.size() && dealt != sched_getcpu() && bind_to({dealt})) bind_to(allowed);
}

std::vector<CpuSet> allowed_parts(Level level) {
  constexpr std::array types{HWLOC_OBJ_PU, HWLOC_OBJ_CORE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_PACKAGE};
  const hwloc_obj_type_t type = types.at(static_cast<std::size_t>(level));
  const Topology topology = load_only({type});
  const CpuSet allowed = allowed_cpus();
  std::vector<CpuSet> parts;
  for (hwloc_obj_t object = nullptr; (object = hwloc_get_next_obj_by_type(topology.get(), type, object)) != nullptr;) {
    CpuSet cpus = to_set(object->cpuset);
    std::erase_if(cpus, [&](int cpu) { return !allowed.contains(cpu); });
    if (!cpus.empty()) parts.push_back(std::move(cpus));
  }
  return parts;
}

std::array<int, 3> parts_around_this_thread() {
  const Topology topology = load_only({HWLOC_OBJ_L3CACHE, HWLOC_OBJ_NUMANODE, HWLOC_OBJ_PACKAGE});
  const CpuSet allowed = allowed_cpus();
  const auto part_around = [&](hwloc_obj_type_t type) {
    for (hwloc_obj_t part = nullptr; (part = hwloc_get_next_obj_by_type(topology.get(), type, part)) != nullptr;) {
      // A rank in a cgroup of its own sees only its own parts, so the first processor names a part and no index does.
      if (std::ranges::includes(to_set(part->cpuset), allowed)) return hwloc_bitmap_first(part->complete_cpuset);
    }
    return -1;
  };
  return {part_around(HWLOC_OBJ_L3CACHE), part_around(HWLOC_OBJ_NUMANODE), part_around(HWLOC_OBJ_PACKAGE)};
}

CpuSet cpus_near_adapter(const std::string& device) {
  const Bitmap near(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  const std::string path = "/sys/class/infiniband/" + device + "/device/local_cpus";
  if (!near || hwloc_linux_read_path_as_cpumask(path.c_str(), near.get()) != 0) return {};
  return to_set(near.get());
}

}  // namespace verbatim::system
