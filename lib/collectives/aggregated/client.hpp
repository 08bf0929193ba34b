// One rank's line to the aggregator, for one sequence of collectives. The aggregator takes each sequence for a job.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>

#include "lib/collectives/schedule.hpp"
#include "lib/system/settings.hpp"
#include "protocols/aggregation/stream.hpp"

namespace verbatim::collectives::aggregated {

enum class Trouble : std::uint32_t { none, unreachable, silent, wrong_token, full, unsteady };

/// What all of a rank's clients share.
struct Aggregator {
  const system::AggregatorSettings settings;
  protocols::Worker& worker;
  const objects::Reduction max_of_shorts;
  /// Without it, the ranks of a host first reduce among themselves.
  const bool takes_every_rank;
  const double started_at;
  std::uint64_t bytes = 0;  ///< That it has reduced for this rank.
  bool has_warned = false;

  /// After a failure it is left alone for a while, so that each call does not wait for it anew.
  void rest_after(Trouble cause, double now) {
    if (now < resting_until) return;
    rest = std::clamp(2 * rest, 1.0, 30.0);
    resting_until = now + rest;
    last_trouble = cause;
  }
  double rest = 0;
  double resting_until = 0;
  Trouble last_trouble = Trouble::none;
};

/// What a job says of itself. Times are seconds on the worker's clock.
struct Wishes {
  std::optional<double> ends_by;
  std::optional<std::size_t> work;
  bool may_scale = false;
};

/// What lets the workers use a share.
struct Ticket {
  std::uint64_t secret = 0;
  std::uint64_t epoch = 0;
  std::uint32_t job = 0;
  std::uint32_t slots = 0;
};

class Client final : private protocols::Work {
 public:
  Client(std::shared_ptr<Aggregator> shared, protocols::List<Schedule>& sequence, double& bytes_of_communicator);
  ~Client();

  const std::shared_ptr<Aggregator> aggregator;
  protocols::List<Schedule>& queue;
  Wishes wishes;

  double now() const { return static_cast<double>(aggregator->worker.options().now()) * 1e-9; }
  /// Whether it has yet to finish what it was last told to do. The waiter is woken when it has.
  bool is_busy() const { return is_busy_; }
  Trouble trouble() const { return trouble_; }

  /// Opens its socket. The first worker also asks for the job's ticket, unless it has a fresh one that is `trusted`.
  void prepare(int worker, int workers, bool is_trusted, protocols::Waiter* waiter);
  const Ticket& ticket() const { return ticket_; }

  struct Blocks {
    aggregation::LaneOperation operation;
    std::size_t count;
    std::function<void(std::size_t, aggregation::Block&)> make;
    std::function<void(std::size_t, aggregation::Block&)> take_result;
  };
  /// All workers do this together.
  void send(const Ticket& ticket, Blocks blocks, protocols::Waiter* waiter);
  /// How many of them have their results, counted from the first.
  std::size_t finished() const { return stream_->finished(); }

  /// The workers have agreed that so many blocks are done, which took the time since `send`.
  void note_blocks(std::size_t blocks);
  /// The ordinary algorithm is about to do so many instead.
  void note_fallback(std::size_t blocks, Trouble cause);
  /// It has done them.
  void note_fallback_done();

 private:
  void advance() override;
  void begin(protocols::Waiter* waiter);
  bool receive();
  bool transmit(std::span<const std::byte> packet);
  void report(aggregation::PacketKind kind);
  void on_grant(const aggregation::Grant& grant);
  aggregation::Profile profile() const;
  /// The time from the end of the last blocks until `sent_at_` went into computing these.
  void note_computing(double blocks);
  std::string explain(Trouble cause) const;

  system::Descriptor socket_;
  std::string socket_error_;
  int worker_ = 0;
  int workers_ = 0;
  bool is_busy_ = false;
  Trouble trouble_ = Trouble::none;
  protocols::Waiter* waiter_ = nullptr;
  double looked_at_ = 0;

  // The first worker's dealings with the control plane
  Ticket ticket_;
  std::uint64_t nonce_;
  std::uint64_t reports_ = 0;
  std::uint64_t last_answered_ = 0;
  std::optional<std::uint64_t> awaited_report_;  ///< An answer to this one or a later one ends the wait.
  double asked_at_ = 0;
  double reported_at_ = 0;
  double granted_at_ = -1e9;

  aggregation::Path path_;
  std::optional<aggregation::Stream> stream_;
  Blocks blocks_{};
  std::uint64_t next_round_ = 1;

  /// Sums over the last seconds, for the job's profile.
  struct Recent {
    double blocks = 0;
    double blocks_a_slot = 0;
    double reducing = 0;
  } recent_;
  double computing_ = 0;
  double blocks_computed_for_ = 0;
  double fallback_blocks_ = 0;
  std::size_t slots_ = 0;
  double sent_at_ = 0;
  std::optional<double> done_at_;
  double ordinary_ = 0;
  double measured_at_ = 0;
  double& bytes_done_;
};

}  // namespace verbatim::collectives::aggregated
