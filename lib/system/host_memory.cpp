#include "lib/system/host_memory.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <numeric>
#include <span>
#include <string>

#include "lib/system/cpu_quota.hpp"
#include "lib/system/descriptor.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::system {

std::vector<int> ranks_on_this_host(const Launcher& launcher) {
  std::vector<int> ranks;
  const int host = launcher.host_of(launcher.rank());
  for (int rank = 0; rank < launcher.size(); ++rank) {
    if (launcher.host_of(rank) == host) ranks.push_back(rank);
  }
  return ranks;
}

Mapping share_within_host(Launcher& launcher, std::string_view name, std::size_t size,
                          const std::function<void(const Mapping&)>& introduce) {
  const int first = ranks_on_this_host(launcher).front();
  Descriptor memory;
  if (launcher.rank() == first) {
    memory = Descriptor(memfd_create("verbatim", MFD_CLOEXEC));
    if (!memory || fchmod(memory.get(), S_IRUSR | S_IWUSR) != 0 ||
        ftruncate(memory.get(), static_cast<off_t>(size)) != 0) {
      throw_errno("cannot make shared memory");
    }
    // Only the owner's own user may follow this path.
    launcher.publish(name, "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(memory.get()));
  }
  launcher.barrier({});
  if (!memory) {
    const std::string path = launcher.fetch(first, name);
    memory = Descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC));
    if (!memory) {
      throw_errno("ranks on one host must run as one user and see each other in /proc, but opening " + path +
                  " failed");
    }
  }
  Mapping mapping = Mapping::shared(memory.get(), 0, size);
  introduce(mapping);
  launcher.barrier({});
  return mapping;
}

bool is_host_crowded(Launcher& launcher) {
  if (launcher.size() == 1) return false;
  // A launcher may pin each rank to one core, so only the union of the masks tells.
  constexpr std::size_t most_cpus = 8192;
  const auto flags_in = [](const Mapping& mapping) {
    return std::span(reinterpret_cast<std::atomic<bool>*>(mapping.data()), most_cpus);
  };
  const Mapping used = share_within_host(launcher, "cpus", most_cpus, [&](const Mapping& mapping) {
    std::array<cpu_set_t, most_cpus / CPU_SETSIZE> mask{};
    if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) throw_errno("cannot read this rank's processors");
    for (std::size_t cpu = 0; cpu < most_cpus; ++cpu) {
      if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) flags_in(mapping)[cpu].store(true, std::memory_order_relaxed);
    }
  });
  const auto flags = flags_in(used);
  const std::size_t processors = std::accumulate(flags.begin(), flags.end(), std::size_t{0});
  return within_cpu_quota(processors) < ranks_on_this_host(launcher).size();
}

}  // namespace verbatim::system
