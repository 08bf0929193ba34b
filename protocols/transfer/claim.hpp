// How two sides share the work of one message, where both can reach a counter.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace verbatim::protocols {

/// Some consecutive bytes of a message.
struct Chunk {
  std::size_t offset = 0;
  std::size_t length = 0;
};

/// Deals out each byte of a message once. If the two sides share its counter, either may take the next chunk.
/// A shared counter only rises from message to message, so a side that comes too late finds nothing left.
class Claim {
 public:
  void share(std::atomic<std::uint64_t>& counter, std::uint64_t start) {
    shared_ = &counter;
    start_ = start;
  }
  bool is_shared() const { return shared_ != nullptr; }
  std::uint64_t start() const { return start_; }

  std::size_t left(std::size_t size) const {
    return size - std::min(size, shared_ ? shared_->load(std::memory_order_relaxed) - start_ : taken_);
  }

  Chunk take(std::size_t most, std::size_t size) {
    if (!shared_) {
      const std::size_t length = std::min(most, size - taken_);
      return {std::exchange(taken_, taken_ + length), length};
    }
    std::uint64_t position = shared_->load(std::memory_order_relaxed);
    while (position - start_ < size) {
      const Chunk chunk{position - start_, std::min(most, size - (position - start_))};
      if (shared_->compare_exchange_weak(position, position + chunk.length, std::memory_order_relaxed)) return chunk;
    }
    return {};
  }

  /// Leaves nothing of a message of this size for the other side to take.
  void close(std::size_t size) { shared_->store(start_ + size, std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t>* shared_ = nullptr;
  std::uint64_t start_ = 0;
  std::size_t taken_ = 0;
};

/// Tells a peer that is busy copying from one that has gone away.
class StallTimer {
 public:
  void restart() {
    is_restarted_ = true;
    was_at_work_ = !has_run_out_;
  }
  bool has_run_for(std::int64_t nanoseconds, std::int64_t now) {
    if (std::exchange(is_restarted_, false)) since_ = now;
    has_run_out_ = now - since_ >= nanoseconds;
    return has_run_out_;
  }
  /// Whether the peer itself ended the stall before this one.
  bool was_at_work() const { return was_at_work_; }

 private:
  bool is_restarted_ = true;
  bool has_run_out_ = true;
  bool was_at_work_ = false;
  std::int64_t since_ = 0;
};

}  // namespace verbatim::protocols
