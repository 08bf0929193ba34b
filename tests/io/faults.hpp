// The test program defines the system calls that the library makes on files, so that it can count them and spoil them.
#pragma once

#include <atomic>
#include <cstddef>

namespace verbatim::tests {

/// Lives while the faults apply to this rank.
struct Faults {
  Faults();
  Faults(const Faults&) = delete;
  Faults& operator=(const Faults&) = delete;
  ~Faults();

  /// Reads and writes move only a part of their bytes, or are interrupted.
  std::atomic<bool> cuts_short = false;
  /// The `errno` of each read and write, after so many good ones.
  std::atomic<int> error = 0;
  std::atomic<long> calls_before_error = 0;
  std::atomic<int> sync_error = 0;
  /// For the descriptor that was written last.
  std::atomic<int> close_error = 0;
  /// Writes wait until this is false again.
  std::atomic<bool> holds_writes = false;

  std::atomic<long> reads = 0;
  std::atomic<long> writes = 0;  ///< That have ended.
  std::atomic<long> held_writes = 0;
  std::atomic<long> syncs = 0;
  std::atomic<long> errors_given = 0;
  std::atomic<const void*> last_written = nullptr;
  std::atomic<long> misaligned_writes = 0;
  std::atomic<std::size_t> alignment = 1;
};

}  // namespace verbatim::tests
