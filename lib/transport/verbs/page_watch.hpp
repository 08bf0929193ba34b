// Learns from the kernel, through userfaultfd, when pages are unmapped, moved or discarded. A registration of such
// pages would go on reaching the old ones, silently.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "lib/system/service_thread.hpp"
#include "lib/transport/verbs/address_space.hpp"
#include "lib/transport/verbs/grace_period.hpp"
#include "lib/transport/verbs/silent_calls.hpp"

namespace verbatim::transport::verbs {

/// One thread calls it at a time.
class PageWatch {
 public:
  /// Null where the kernel forbids or lacks userfaultfd, or if this process already has a watch.
  static std::unique_ptr<PageWatch> open();
  explicit PageWatch(system::Descriptor faults);

  /// Starts watching, and returns the range's pages in each mapping that holds some. Empty if it cannot be watched.
  std::vector<Range> watch(Range pages);
  /// Whether the pages are still in one mapping, and it is this watch that gets that mapping's events.
  bool is_watched(Range pages) const;
  /// The changes not returned earlier, including all made before the last `is_watched`. Valid until the next call.
  std::span<const Range> take_changes();
  /// Likewise, but only those that the kernel has reported so far. It is for a thread that frees memory only while no
  /// other may call this watch.
  std::span<const Range> take_reports();
  /// Readable while `take_reports` has something to return.
  int descriptor() const { return reported_.descriptor(); }
  /// Whether the changes taken so far have all been carried out, as far as they touch these pages. The kernel reports a
  /// discard before it acts, so the gaps between a message's blocks could lose their pages after being registered.
  bool is_settled(Range pages);

 private:
  using Changes = std::array<Range, 64>;
  enum class Watcher { none, this_watch, another };

  Watcher watcher_of(Range pages) const;
  bool claim(Range pages) const;
  bool meets_known_obstacle(Range pages);
  std::span<const Range> take_recorded();
  bool has_grace_period_ended();
  void read_events(int stop);
  void record(Range range);

  system::Descriptor faults_;
  SilentCalls silent_calls_;
  /// Areas that could not be watched, by their ends.
  std::map<std::uintptr_t, Area> obstacles_;
  /// These hold the discards taken before the grace period started, and those taken since.
  Range earlier_discards_;
  Range later_discards_;
  GracePeriod grace_period_;
  /// The threads that read and take the reports. They are often awake after a discard, but cannot be making one.
  std::atomic<int> reader_ = 0;
  int taker_ = 0;

  /// The thread that makes a change sleeps until its event is read. So nobody frees memory while holding this.
  std::mutex mutex_;
  Changes recorded_;
  std::size_t count_ = 0;
  Range recorded_discards_;
  Changes taken_;
  system::Alert reported_;
  system::ServiceThread thread_;
};

}  // namespace verbatim::transport::verbs
