// Learns from the kernel, through userfaultfd, when pages are unmapped, moved or discarded. A registration of such
// pages would go on reaching the old ones, silently.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "datatype/range.hpp"
#include "lib/system/service_thread.hpp"

namespace verbatim::transport::verbs {

class PageWatch {
 public:
  /// Null where the kernel forbids or lacks userfaultfd, or if this process already has a watch.
  static std::unique_ptr<PageWatch> open();
  explicit PageWatch(system::Descriptor faults);

  /// Starts watching, and returns the range's pages in each mapping that holds some. Empty if it cannot be watched.
  std::vector<datatype::Range> watch(datatype::Range pages);
  /// Whether the pages are still in one watched mapping. This catches `shmat` over them, which gives no event.
  bool is_watched(datatype::Range pages) const;
  /// The changes not returned earlier, including all made before the last `is_watched`. Valid until the next call.
  std::span<const datatype::Range> take_changes();

 private:
  using Changes = std::array<datatype::Range, 64>;

  void read_events(int stop);
  void record(datatype::Range range);

  system::Descriptor faults_;
  /// The thread that makes a change sleeps until its event is read. So nobody frees memory while holding this.
  std::mutex mutex_;
  Changes recorded_;
  std::size_t count_ = 0;
  Changes taken_;
  system::ServiceThread thread_;
};

}  // namespace verbatim::transport::verbs
