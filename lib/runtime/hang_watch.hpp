// Decides when a rank that has nothing to do should say what it waits for.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace verbatim::runtime {

/// Times are those of `system::now_nanoseconds`.
class HangWatch {
 public:
  HangWatch() = default;
  HangWatch(std::optional<std::chrono::milliseconds> patience, std::optional<std::int64_t> deadline)
      : patience_(patience), deadline_(deadline) {}

  bool is_on() const { return patience_ || deadline_; }
  bool wants_look(std::int64_t now) const { return now >= next_look_; }
  /// `activity` is any count that rises with progress. Returns the occasion for a report, once for each.
  std::optional<std::string> look(std::int64_t now, std::uint64_t activity);

 private:
  std::optional<std::chrono::milliseconds> patience_;
  std::optional<std::int64_t> deadline_;
  std::int64_t next_look_ = 0;
  std::optional<std::uint64_t> activity_;
  std::optional<std::int64_t> stalled_since_;  ///< Empty once this stall has been reported.
};

/// When the timeout of the `mpiexec` that started this rank expires, if it has one.
std::optional<std::int64_t> mpiexec_deadline();

}  // namespace verbatim::runtime
