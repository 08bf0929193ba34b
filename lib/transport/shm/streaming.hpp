// Large packets between cores that share no cache.
//
// An ordinary store must first take its line away from the reader's cache. Between distant cores that costs more than
// streaming the line to memory, and between near ones less. A virtual machine's cores can move, so the writer keeps
// timing both ways.
#pragma once

#include <cstddef>
#include <cstdint>

namespace verbatim::transport::shm {

class Streaming {
 public:
  enum class Mode { never, when_faster, always };
  explicit Streaming(Mode mode = Mode::never) : mode_(mode) {}

  /// Whether a packet of this size should be made in private memory, and then given to `copy`.
  bool wants(std::size_t size) {
    if (size < smallest || mode_ != Mode::when_faster) return size >= smallest && mode_ == Mode::always;
    until_trial_ -= static_cast<std::int64_t>(size);
    return until_trial_ < 0 || (wins_in_a_row_ >= 2 && until_trial_ > plain_before_trial);
  }

  /// Copies whole cache lines into a ring.
  void copy(std::byte* to, const std::byte* from, std::size_t size);

 private:
  static constexpr std::size_t smallest = 4 << 10;
  /// More than a lap of the ring. Lines that were streamed have left the caches, which would make streaming win again.
  static constexpr std::int64_t plain_before_trial = 5 << 18;
  Mode mode_;
  std::int64_t until_trial_ = plain_before_trial;
  std::int64_t wins_in_a_row_ = 0;
};

}  // namespace verbatim::transport::shm
