// A worker's side of the slot protocol: which block to send or repeat, and when to give up. Only workers keep timers.
#pragma once

#include <deque>
#include <vector>

#include "protocols/aggregation/wire.hpp"

namespace verbatim::aggregation {

/// What a worker has learnt of the way to the aggregator. Times are in seconds.
struct Path {
  double least_round_trip = 0;  ///< 0 until there has been one.
  double mean_round_trip = 0.01;
  /// The most blocks in flight. It halves with a loss, as TCP's does, since a share may be more than queues can hold.
  double window = 16;
  double fast_until = most_job_slots;
};

/// The blocks that go through one allocation.
class Stream {
 public:
  /// With no new result for so long, the aggregator or a worker's link counts as dead.
  static constexpr double patience = 2;
  enum class State { running, complete, stale, silent };

  /// `first` is the header of block 0. All workers have the same round in it, which is above any that they have used.
  Stream(const Header& first, std::size_t slots, std::size_t blocks, Path& path, double now);

  State state() const { return state_; }
  /// How many blocks from the first have their results.
  std::size_t finished() const { return finished_; }
  Header header_for(std::size_t block) const;

  /// The block to send now, if any. Once it has left, call `on_sent`.
  std::optional<std::size_t> next(double now);
  void on_sent(std::size_t block, double now);
  /// The worker has not been listening for so long.
  void excuse(double absence) { heard_at_ += absence; }
  /// Returns the block whose result the packet brings, if that is new.
  std::optional<std::size_t> on_packet(const Header& header, double now);

 private:
  struct Progress {
    double sent_at = 0;
    int sends = 0;
    bool has_result = false;
  };

  Header first_;
  std::size_t slots_;
  Path& path_;
  State state_ = State::running;
  std::vector<Progress> blocks_;
  std::deque<std::size_t> sent_;  ///< In the order of their last sends.
  std::size_t unsent_ = 0;
  std::size_t in_flight_ = 0;
  std::size_t finished_ = 0;
  double heard_at_;
  double newest_answered_ = 0;  ///< When that block was sent.
  double slowed_at_ = 0;
};

}  // namespace verbatim::aggregation
