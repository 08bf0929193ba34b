#include "lib/system/host_memory.hpp"

#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <optional>
#include <string>

#include "lib/system/agreement.hpp"
#include "lib/system/cpu_quota.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::system {
namespace {

constexpr std::size_t most_cpus = 8192;

struct MeetingPlace {
  std::atomic<std::uint32_t> arrivals;
  /// A launcher may pin each rank to one core, so only the union of the masks tells what the ranks have.
  std::array<std::atomic<bool>, most_cpus> is_cpu_used;

  void add_own_cpus() {
    std::array<cpu_set_t, most_cpus / CPU_SETSIZE> mask{};
    if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) throw_errno("cannot read this rank's processors");
    for (std::size_t cpu = 0; cpu < most_cpus; ++cpu) {
      if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) is_cpu_used[cpu].store(true, std::memory_order_relaxed);
    }
  }
};

MeetingPlace& place_in(const Mapping& mapping) { return *reinterpret_cast<MeetingPlace*>(mapping.data()); }

}  // namespace

std::vector<int> ranks_on_this_host(const Launcher& launcher) {
  std::vector<int> ranks;
  const int host = launcher.host_of(launcher.rank());
  for (int rank = 0; rank < launcher.size(); ++rank) {
    if (launcher.host_of(rank) == host) ranks.push_back(rank);
  }
  return ranks;
}

HostMemory::HostMemory(Launcher& launcher)
    : ranks_(ranks_on_this_host(launcher)), own_index_(std::ranges::find(ranks_, launcher.rank()) - ranks_.begin()) {
  std::optional<DescriptorOffer> offer;
  if (own_index_ == 0) {
    file_ = Descriptor(memfd_create("verbatim", MFD_CLOEXEC));
    if (!file_ || fchmod(file_.get(), S_IRUSR | S_IWUSR) != 0) throw_errno("cannot make shared memory");
    publish_value(launcher, "memory", offer.emplace(file_.get()).ticket());
  }
  launcher.barrier({});
  if (!file_) {
    file_ = DescriptorOffer::take(fetch_value<DescriptorOffer::Ticket>(launcher, ranks_.front(), "memory"));
    if (!file_) {
      throw_errno("cannot share memory with rank " + std::to_string(ranks_.front()) +
                  ". Give the containers of one host the same network (--network=host), or else the same user and "
                  "pid namespaces. The kernel says");
    }
  }
  meeting_place_ = map_next(sizeof(MeetingPlace));
  MeetingPlace& place = place_in(meeting_place_);
  place.add_own_cpus();
  meet(offer ? &*offer : nullptr);
  is_crowded_ = within_cpu_quota(std::count(place.is_cpu_used.begin(), place.is_cpu_used.end(), true)) < ranks_.size();
}

Mapping HostMemory::share(std::size_t size, const std::function<void(const Mapping&)>& introduce) {
  Mapping mapping = map_next(size);
  if (introduce) introduce(mapping);
  meet(nullptr);
  return mapping;
}

/// Each rank sets the file's length. A meeting follows, so none can cut off what another has mapped since.
Mapping HostMemory::map_next(std::size_t size) {
  const std::size_t start = end_;
  end_ += (size + page_size() - 1) / page_size() * page_size();
  if (TEMP_FAILURE_RETRY(ftruncate(file_.get(), static_cast<off_t>(end_))) != 0)
    throw_errno("cannot make shared memory");
  return Mapping::shared(file_.get(), start, size);
}

/// A barrier over the host. The C++ library's wait does not cross processes.
void HostMemory::meet(const DescriptorOffer* offer) {
  std::atomic<std::uint32_t>& arrivals = place_in(meeting_place_).arrivals;
  const auto everyone = static_cast<std::uint32_t>(++meetings_ * ranks_.size());
  if (++arrivals == everyone) syscall(SYS_futex, &arrivals, FUTEX_WAKE, INT_MAX);
  constexpr timespec between_offers{0, 1'000'000};
  for (std::uint32_t seen; (seen = arrivals) < everyone;) {
    if (!offer || !offer->serve()) syscall(SYS_futex, &arrivals, FUTEX_WAIT, seen, offer ? &between_offers : nullptr);
  }
}

}  // namespace verbatim::system
