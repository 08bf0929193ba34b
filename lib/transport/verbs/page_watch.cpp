#include "lib/transport/verbs/page_watch.hpp"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <atomic>

#include "lib/system/mapping.hpp"

namespace verbatim::transport::verbs {
namespace {

constexpr Range all_memory{0, UINTPTR_MAX};
constexpr std::size_t most_obstacles = 1024;

/// A forked child must not keep the descriptor open: once nobody reads it, the parent's next munmap would never end.
std::atomic<int> open_watch = -1;

void close_in_child() {
  const int descriptor = open_watch.exchange(-1);
  if (descriptor >= 0) ::close(descriptor);
}

/// Asks for something that only shared memory can do. The kernel changes nothing, and its refusal says what is there:
/// EINVAL for one anonymous mapping that some userfaultfd watches, and ENOENT for one that none does, or for several.
int probe(int faults, Range pages) {
  uffdio_continue request{{pages.address, pages.length}, 0, 0};
  // An unmap is reported after it has happened, by when another thread may have mapped the address again. The answer
  // is EAGAIN until the report has been read.
  while (::ioctl(faults, UFFDIO_CONTINUE, &request) != 0) {
    if (errno != EAGAIN) return errno;
    ::sched_yield();
  }
  return 0;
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
  if (probe(faults.get(), {address_of(page.data()), page.size()}) != ENOENT) return nullptr;
  int none = -1;
  if (!open_watch.compare_exchange_strong(none, faults.get())) return nullptr;
  return std::make_unique<PageWatch>(std::move(faults));
}

PageWatch::PageWatch(system::Descriptor faults)
    : faults_(std::move(faults)), thread_([this](int stop) { read_events(stop); }) {}

std::vector<Range> PageWatch::watch(Range pages) {
  if (meets_known_obstacle(pages)) return {};
  if (is_watched(pages)) return {pages};
  // Watching part of a mapping would split it, and then the program's own mremap would fail.
  std::vector<Range> pieces;
  for (const Area& area : areas_around(pages)) {
    // Pages of other kinds can change without an event.
    const bool is_fit = area.kind == Area::Kind::private_anonymous;
    if (!is_fit || !is_watched(area.range)) {
      if (!is_fit || !claim(area.range)) {
        if (obstacles_.size() == most_obstacles) obstacles_.clear();
        obstacles_[end_of(area.range)] = area;
        return {};
      }
      // Whatever was known of these addresses was about an earlier mapping.
      const std::scoped_lock lock(mutex_);
      record(area.range);
    }
    const std::uintptr_t start = std::max(area.range.address, pages.address);
    pieces.push_back({start, std::min(end_of(area.range), end_of(pages)) - start});
  }
  return pieces;
}

bool PageWatch::meets_known_obstacle(Range pages) {
  auto next = obstacles_.upper_bound(pages.address);
  for (; next != obstacles_.end() && overlaps(next->second.range, pages); next = obstacles_.erase(next)) {
    const auto [range, kind] = next->second;
    const std::uintptr_t page = std::max(range.address, pages.address);
    if (kind == Area::Kind::file && is_file_mapping(range)) return true;
    if (kind == Area::Kind::unmapped && is_unmapped(page)) return true;
    if (kind == Area::Kind::private_anonymous && watcher_of({page, system::page_size()}) == Watcher::another)
      return true;
  }
  return false;
}

bool PageWatch::is_watched(Range pages) const { return watcher_of(pages) == Watcher::this_watch; }

PageWatch::Watcher PageWatch::watcher_of(Range pages) const {
  if (probe(faults_.get(), pages) != EINVAL) return Watcher::none;
  // Only registering tells whose a watched mapping is, and it changes nothing either way.
  return claim(pages) ? Watcher::this_watch : Watcher::another;
}

bool PageWatch::claim(Range pages) const {
  // No page is ever write-protected, so this mode brings the events and no faults.
  uffdio_register request{{pages.address, pages.length}, UFFDIO_REGISTER_MODE_WP, 0};
  return ::ioctl(faults_.get(), UFFDIO_REGISTER, &request) == 0;
}

std::span<const Range> PageWatch::take_changes() {
  const std::span<const Range> reports = take_recorded();
  return silent_calls_.may_have_happened() ? std::span(&all_memory, 1) : reports;
}

std::span<const Range> PageWatch::take_reports() {
  taker_ = ::gettid();
  return take_recorded();
}

std::span<const Range> PageWatch::take_recorded() {
  const std::scoped_lock lock(mutex_);
  if (count_ == 0) return {};
  reported_.clear();
  if (recorded_discards_.length > 0) later_discards_ = hull_of(later_discards_, std::exchange(recorded_discards_, {}));
  std::copy_n(recorded_.begin(), count_, taken_.begin());
  return std::span(taken_).first(std::exchange(count_, 0));
}

bool PageWatch::is_settled(Range pages) {
  if (!overlaps(pages, later_discards_)) return !overlaps(pages, earlier_discards_) || has_grace_period_ended();
  // A period that started afresh for each discard might never end.
  if (earlier_discards_.length > 0 && !has_grace_period_ended()) return false;
  earlier_discards_ = std::exchange(later_discards_, {});
  grace_period_ = {};
  return has_grace_period_ended();
}

bool PageWatch::has_grace_period_ended() {
  if (!grace_period_.is_over(std::array{::gettid(), reader_.load(), taker_})) return false;
  earlier_discards_ = {};
  return true;
}

void PageWatch::read_events(int stop) {
  reader_ = ::gettid();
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
        const Range range{message.arg.remove.start, message.arg.remove.end - message.arg.remove.start};
        record(range);
        if (message.event == UFFD_EVENT_REMOVE) recorded_discards_ = hull_of(recorded_discards_, range);
      }
    }
  }
  // A thread's end frees memory, and nobody would read that event.
  open_watch = -1;
  faults_ = {};
}

void PageWatch::record(Range range) {
  if (count_ == 0) reported_.raise();
  if (count_ < recorded_.size()) {
    recorded_[count_++] = range;
  } else {
    recorded_.back() = hull_of(recorded_.back(), range);
  }
}

}  // namespace verbatim::transport::verbs
