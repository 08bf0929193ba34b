// The adapter's end of an mlx5 send queue, played by the host: it reads the work requests that kernels write, and
// writes their completion entries. include/mpix_device.cuh is the other end.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "include/mpix_device.cuh"

namespace verbatim::cuda {

/// Offsets count from the start of each rank's part of the window.
struct WorkRequest {
  enum class Verb { write, read, set_signal, add_to_signal, malformed } verb = Verb::malformed;
  std::uint64_t remote_offset = 0;
  std::uint64_t local_offset = 0;
  std::uint32_t length = 0;
  std::uint64_t value = 0;

  bool is_signal() const { return verb == Verb::set_signal || verb == Verb::add_to_signal; }
};

class WorkQueue {
 public:
  static std::size_t memory_for(std::uint32_t depth);
  /// The memory is pinned and zeroed. The depth is a power of two.
  WorkQueue(std::byte* memory, std::uint32_t number, std::uint32_t depth);

  /// As kernels first see it.
  const mpix::Queue& description() const { return queue_; }

  /// Whether the doorbell has rung for a request that has not been completed. It needs no lock.
  bool is_busy() const;
  /// The oldest request that has not been taken.
  std::optional<WorkRequest> peek() const;
  void take() { ++taken_; }
  /// The place in the ring of the one that `peek` gives.
  std::size_t next_slot() const { return taken_ % queue_.request_count; }
  bool has_uncompleted() const { return completed_ != taken_; }
  /// Completes all that have been taken, the last of them perhaps with an error.
  void complete(bool is_last_bad = false);

 private:
  /// The count of requests up to the last ring of the doorbell, modulo 2^16.
  std::uint16_t rung() const;

  mpix::Queue queue_{};
  std::uint64_t taken_ = 0;
  std::atomic<std::uint64_t> completed_ = 0;
};

}  // namespace verbatim::cuda
