#include "lib/transport/verbs/page_watch.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>
#include <cinttypes>
#include <fstream>

#include "lib/system/mapping.hpp"

namespace verbatim::transport::verbs {
namespace {

using datatype::Range;

/// A forked child must not keep the descriptor open: once nobody reads it, the parent's next munmap would never end.
std::atomic<int> open_watch = -1;

void close_in_child() {
  const int descriptor = open_watch.exchange(-1);
  if (descriptor >= 0) ::close(descriptor);
}

/// The whole mappings that hold the range, if they are all private and anonymous. Pages of other kinds can change
/// without an event. Watching part of a mapping would split it, and then the program's own mremap would fail.
std::vector<Range> anonymous_mappings_around(Range range) {
  std::ifstream maps("/proc/self/maps");
  std::vector<Range> mappings;
  std::uintptr_t covered = range.address;
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const std::uintptr_t start = std::strtoull(line.c_str(), &rest, 16);
    const std::uintptr_t end = std::strtoull(rest + 1, &rest, 16);
    if (end <= covered) continue;
    char sharing = 0;
    std::uint64_t inode = 0;
    const int fields = std::sscanf(rest, " %*3c%c %*x %*s %" SCNu64, &sharing, &inode);
    if (start > covered || fields != 2 || sharing != 'p' || inode != 0) break;
    mappings.push_back({start, end - start});
    covered = end;
    if (covered >= range.address + range.length) return mappings;
  }
  return {};
}

/// Asks for something that only shared memory can do. The kernel changes nothing, and its refusal says what is there:
/// EINVAL for one watched anonymous mapping, and ENOENT for anything else.
int probe(int faults, Range pages) {
  uffdio_continue request{{pages.address, pages.length}, 0, 0};
  // An unmap is reported after it has happened, by when another thread may have mapped the address again. The answer
  // is EAGAIN until the report has been read.
  while (::ioctl(faults, UFFDIO_CONTINUE, &request) != 0 && errno == EAGAIN) ::sched_yield();
  return errno;
}

}  // namespace

std::unique_ptr<PageWatch> PageWatch::open() {
  static const bool is_fork_safe = ::pthread_atfork(nullptr, nullptr, close_in_child) == 0;
  system::Descriptor faults(static_cast<int>(::syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY)));
  uffdio_api handshake{};
  handshake.api = UFFD_API;
  handshake.features =
      UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP | UFFD_FEATURE_PAGEFAULT_FLAG_WP;
  if (!is_fork_safe || !faults || ::ioctl(faults.get(), UFFDIO_API, &handshake) != 0) return nullptr;
  if ((handshake.features & UFFD_FEATURE_PAGEFAULT_FLAG_WP) == 0) return nullptr;
  // Kernels before 5.13 do not know the probe.
  const auto page = system::Mapping::anonymous(system::page_size());
  if (probe(faults.get(), {reinterpret_cast<std::uintptr_t>(page.data()), page.size()}) != ENOENT) return nullptr;
  int none = -1;
  if (!open_watch.compare_exchange_strong(none, faults.get())) return nullptr;
  return std::make_unique<PageWatch>(std::move(faults));
}

PageWatch::PageWatch(system::Descriptor faults)
    : faults_(std::move(faults)), thread_([this](int stop) { read_events(stop); }) {}

std::vector<Range> PageWatch::watch(Range pages) {
  std::vector<Range> pieces;
  for (const Range mapping : anonymous_mappings_around(pages)) {
    if (!is_watched(mapping)) {
      // No page is ever write-protected, so this mode brings the events and no faults.
      uffdio_register request{{mapping.address, mapping.length}, UFFDIO_REGISTER_MODE_WP, 0};
      if (::ioctl(faults_.get(), UFFDIO_REGISTER, &request) != 0) return {};
      // Whatever was known of these addresses was about an earlier mapping.
      const std::scoped_lock lock(mutex_);
      record(mapping);
    }
    const std::uintptr_t start = std::max(mapping.address, pages.address);
    pieces.push_back({start, std::min(mapping.address + mapping.length, pages.address + pages.length) - start});
  }
  return pieces;
}

bool PageWatch::is_watched(Range pages) const { return probe(faults_.get(), pages) == EINVAL; }

std::span<const Range> PageWatch::take_changes() {
  const std::scoped_lock lock(mutex_);
  std::copy_n(recorded_.begin(), count_, taken_.begin());
  return std::span(taken_).first(std::exchange(count_, 0));
}

void PageWatch::read_events(int stop) {
  std::array<pollfd, 2> watched{{{stop, POLLIN, 0}, {faults_.get(), POLLIN, 0}}};
  while (watched[0].revents == 0) {
    ::poll(watched.data(), watched.size(), -1);
    // Reading an event lets its thread go on, so the lock comes first.
    const std::scoped_lock lock(mutex_);
    uffd_msg message{};
    while (::read(faults_.get(), &message, sizeof message) > 0) {
      if (message.event == UFFD_EVENT_REMAP) {
        record({message.arg.remap.from, message.arg.remap.len});
        record({message.arg.remap.to, message.arg.remap.len});
      } else {
        record({message.arg.remove.start, message.arg.remove.end - message.arg.remove.start});
      }
    }
  }
  // A thread's end frees memory, and nobody would read that event.
  open_watch = -1;
  faults_ = {};
}

void PageWatch::record(Range range) {
  if (count_ < recorded_.size()) {
    recorded_[count_++] = range;
    return;
  }
  Range& last = recorded_.back();
  const std::uintptr_t end = std::max(last.address + last.length, range.address + range.length);
  last.address = std::min(last.address, range.address);
  last.length = end - last.address;
}

}  // namespace verbatim::transport::verbs
