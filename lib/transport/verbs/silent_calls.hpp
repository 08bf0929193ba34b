#pragma once

#include <cstdint>

namespace verbatim::transport::verbs {

/// Notices the two calls that replace pages without a userfaultfd event: `madvise` with MADV_GUARD_INSTALL, and `shmat`
/// with SHM_REMAP. Once they are undone they leave no trace to ask the kernel for. It would refuse the first on locked
/// pages, but then also the MADV_DONTNEED that allocators rely on. So the calls are intercepted.
class SilentCalls {
 public:
  SilentCalls();

  /// Whether one may have been made since the last time. An object that was loaded meanwhile may have made one unseen.
  /// This never waits for the loader, which may be running a constructor that waits for the caller's lock.
  bool may_have_happened();

 private:
  std::uint64_t covered_seen_ = 0;
  std::uint64_t calls_seen_ = 0;
};

}  // namespace verbatim::transport::verbs
