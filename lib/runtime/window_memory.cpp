#include "lib/runtime/window_memory.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <optional>
#include <system_error>

#include "lib/system/descriptor_offer.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::runtime {
namespace {

using protocols::rma::Control;
using system::DescriptorOffer;

std::size_t aligned_up(std::size_t value, std::size_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }

/// All the control words, and then each rank's data.
struct FileLayout {
  FileLayout() = default;
  /// Pages are given only as they are touched, so the kernel would accept any size, and kill the rank later.
  FileLayout(std::span<const WindowNeed> needs, std::span<const int> ranks) {
    struct sysinfo host{};
    sysinfo(&host);
    const std::size_t most = (host.totalram + host.totalswap) * host.mem_unit;
    for (const int rank : ranks) alignment = std::max(alignment, needs[rank].alignment);
    size = aligned_up(ranks.size() * sizeof(Control), alignment);
    for (const int rank : ranks) {
      if (size > most || needs[rank].bytes > most - size) throw std::system_error(ENOMEM, std::generic_category());
      starts.push_back(aligned_up(size, needs[rank].alignment));
      size = starts.back() + needs[rank].bytes;
    }
  }

  std::size_t alignment = system::page_size();
  std::size_t size = 0;
  std::vector<std::size_t> starts;
};

std::vector<int> ranks_sharing_memory(const Process& process, const objects::Communicator& communicator, bool shares) {
  const objects::Team team = communicator.locals();
  if (!shares) return {team.rank};
  const auto host_of = [&](int rank) { return process.job->directory.locality(team.peers[rank]).host; };
  std::vector<int> ranks;
  for (int rank = 0; rank < team.size(); ++rank) {
    if (host_of(rank) == host_of(team.rank)) ranks.push_back(rank);
  }
  return ranks;
}

system::Descriptor make_window_file(std::size_t size) {
  system::Descriptor file(memfd_create("verbatim-window", MFD_CLOEXEC));
  if (!file || fchmod(file.get(), S_IRUSR | S_IWUSR) != 0 ||
      TEMP_FAILURE_RETRY(ftruncate(file.get(), static_cast<off_t>(size))) != 0) {
    system::throw_errno("cannot make shared memory");
  }
  return file;
}

/// From the first of the ranks to the others.
void pass_ticket(Process& process, objects::Communicator& communicator, const std::vector<int>& ranks,
                 std::optional<DescriptorOffer::Ticket>& ticket) {
  const objects::Members members = objects::Members::chosen(communicator.locals(), ranks);
  const auto own = static_cast<int>(std::ranges::find(ranks, communicator.rank()) - ranks.begin());
  const BorrowedSchedule schedule(process);
  schedule->set_tag(communicator.next_collective_tag());
  collectives::broadcast(*schedule, members.team(own, communicator.context(), objects::Space::collective),
                         {&ticket, sizeof ticket}, 0);
  run_to_the_end(process, *schedule);
}

WindowMemory map_file(const FileLayout& layout, const system::Descriptor& file, const std::vector<int>& ranks) {
  WindowMemory memory{system::Mapping::anonymous(layout.size + layout.alignment - system::page_size()), {}};
  const std::uintptr_t start = aligned_up(reinterpret_cast<std::uintptr_t>(memory.mapping.data()), layout.alignment);
  if (file) memory.mapping.overlay(reinterpret_cast<std::byte*>(start), file.get(), layout.size);
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    memory.neighbours.push_back(
        {ranks[index], reinterpret_cast<Control*>(start) + index, start + layout.starts[index]});
  }
  return memory;
}

}  // namespace

WindowMemory map_window_memory(Process& process, objects::Communicator& communicator, WindowNeed need, bool shares) {
  const std::vector<WindowNeed> needs = gather_from_all(process, communicator, need, [] {});
  const std::vector<int> ranks = ranks_sharing_memory(process, communicator, shares);
  // A rank that fails still takes each step with the others.
  int error = 0;
  const auto attempt = [&](auto step) {
    try {
      if (error == 0) step();
    } catch (const std::system_error& failure) {
      error = failure.code().value();
    }
  };
  FileLayout layout;
  system::Descriptor file;
  std::optional<DescriptorOffer> offer;
  std::optional<DescriptorOffer::Ticket> ticket;
  attempt([&] {
    layout = FileLayout(needs, ranks);
    if (ranks.size() == 1 || ranks.front() != communicator.rank()) return;
    file = make_window_file(layout.size);
    ticket = offer.emplace(file.get()).ticket();
  });
  pass_ticket(process, communicator, ranks, ticket);
  WindowMemory memory;
  attempt([&] {
    if (ticket && !file) {
      // The offering rank may be waiting for another thread of this one to serve an offer of its own.
      int reason = 0;
      process.lock.without([&] {
        file = DescriptorOffer::take(*ticket);
        reason = errno;
      });
      if (!file) throw std::system_error(reason, std::generic_category());
    }
    memory = map_file(layout, file, ranks);
  });

  const std::vector<int> errors = gather_from_all(process, communicator, error, [&] {
    while (offer && offer->serve()) {
    }
  });
  const auto failed = std::ranges::find_if(errors, [](int one) { return one != 0; });
  if (failed == errors.end()) return memory;
  objects::fail(MPI_ERR_NO_MEM, "rank ", failed - errors.begin(), " cannot map the window's memory on its host (",
                std::generic_category().message(*failed).c_str(), "); make it smaller, or see ulimit -v and -n");
}

}  // namespace verbatim::runtime
