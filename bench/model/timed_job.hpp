// The simulated fabric with a clock. The real engine and schedules run on it, and each rank is charged for what it
// does.
#pragma once

#include <map>
#include <queue>

#include "tests/collectives/simulated_job.hpp"

namespace verbatim::model {

using namespace tests;

struct Experiment {
  Cluster cluster;
  Preferences preferences{};
  /// Changes the thresholds of verbs.
  std::function<void(Costs&)> adjust = [](Costs& /*costs*/) {};
  bool are_registrations_cached = true;
};

class TimedJob final : private SimulatedFabric::Meter {
 public:
  explicit TimedJob(const Experiment& experiment);

  /// All ranks start together. Returns the microseconds until each has ended.
  std::vector<double> run(const SimulatedJob::Write& write);
  double slowest(const SimulatedJob::Write& write) { return std::ranges::max(run(write)); }
  /// Adds a step in which the rank computes, and makes no progress.
  void compute(Schedule& schedule, int rank, double microseconds);
  /// The length of the blocks that the `whole` scheme packs, which it does not tell.
  std::size_t packed_block = 0;

 private:
  /// One rank's processor.
  struct Core final : Observer {
    void on_send(Send& send) override;
    void on_receive(const Receive& /*receive*/) override {}
    void on_copy(const Operation& operation, Copy copy, std::size_t bytes, std::int64_t began) override;
    void on_sent(const Send& /*send*/, const Way& /*way*/) override {}
    void on_received(const Receive& receive) override;
    void on_cancelled(const Operation& /*operation*/) override {}
    void charge_copy(std::size_t bytes, std::size_t block);

    TimedJob* owner = nullptr;
    double now = 0;
    std::size_t bytes_charged = 0;
    std::uint64_t calls_charged = 0;
    bool is_due = false;
    std::optional<double> end;
  };
  /// When each direction of a host's link is next free.
  struct Link {
    double out = 0;
    double in = 0;
  };
  /// A move of the fabric's, or else a turn for a rank.
  struct Event {
    double time;
    std::uint64_t number;
    std::optional<SimulatedFabric::Move> move;
    int rank;
    bool operator<(const Event& other) const { return std::pair(time, number) > std::pair(other.time, other.number); }
  };

  void on_packet(const SimulatedFabric::Move& move, std::size_t size) override;
  void on_transfer(const SimulatedFabric::Move& move, Access access, const Transfer& transfer,
                   bool is_from_staging) override;
  void on_exposure(int rank, Range range) override;
  void on_wake(int rank, int sleeper) override;

  Conditions conditions_for(const Experiment& experiment);
  /// The rank's clock, once it has been charged for its schedule's copies.
  double& clock_of(int rank);
  bool are_neighbours(int one, int other) const { return job_.hosts.host_of(one) == job_.hosts.host_of(other); }
  double cross_wire(int from, int to, double start, std::size_t bytes, double least);
  void deliver(const SimulatedFabric::Move& move, double time, bool keeps_order);
  void give_turn(int rank, double time) { events_.push({time, events_made_++, std::nullopt, rank}); }
  void take_turn(int rank, double time);

  bool are_registrations_cached_;
  bool packs_whole_;
  std::deque<Core> cores_;
  SimulatedJob job_;
  std::vector<Link> links_;
  std::map<std::pair<int, int>, double> last_arrivals_;
  std::priority_queue<Event> events_;
  std::uint64_t events_made_ = 0;
  double latest_ = 0;
};

}  // namespace verbatim::model
