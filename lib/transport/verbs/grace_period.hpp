#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace verbatim::transport::verbs {

/// Lasts until each thread of this process has been seen asleep, gone, or running its own code. By then every `madvise`
/// that was under way at its start has done its work, since that call sleeps only uninterruptibly.
class GracePeriod {
 public:
  /// The period starts at the first call. It never blocks, and does not wait for the threads with these ids.
  bool is_over(std::span<const int> exempt);

 private:
  struct Thread {
    std::string folder;
    /// As it was when the thread was first seen awake.
    std::optional<std::int64_t> user_time;
  };

  static bool is_quiescent(Thread& thread, std::span<const int> exempt);

  bool has_started_ = false;
  std::vector<Thread> awaited_;
};

}  // namespace verbatim::transport::verbs
