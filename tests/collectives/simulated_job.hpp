// Runs the real collectives on the simulated fabric, for ranks on any hosts.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "lib/collectives/algorithms.hpp"
#include "lib/collectives/hierarchy/hosts.hpp"
#include "lib/collectives/host/call.hpp"
#include "tests/protocols/simulated_fabric.hpp"

namespace verbatim::tests {

using collectives::Blocks;
using collectives::Schedule;
using collectives::Team;
using collectives::host::Place;

struct Cluster {
  std::vector<int> hosts;  ///< Of each rank.
  bool has_shares = true;
  system::ForcedAlgorithms forced{};
  /// By a rank's index on its host.
  std::function<Place(int)> place_of = [](int /*index*/) { return Place{-1, -1, -1}; };

  static Cluster in_blocks(int hosts, int ranks_each);
  void force(system::Collective collective, system::Algorithm algorithm) {
    forced[static_cast<std::size_t>(collective)] = algorithm;
  }
};

/// Limits like those of a real transport.
Conditions roomy_conditions();
objects::Reduction reduction_of(MPI_Op op, MPI_Datatype type);

class SimulatedJob {
 public:
  explicit SimulatedJob(Cluster cluster, const Conditions& conditions = roomy_conditions());

  struct Rank {
    explicit Rank(const Team& own) : team(own) {}
    Team team;
    std::optional<collectives::Hierarchy> hierarchy;
    std::shared_ptr<collectives::host::Arena> arena;
    std::optional<collectives::host::Sequence> sequence;
    Schedule schedule;
  };
  using Write = std::function<void(Schedule&, const Team&)>;

  int size() const { return static_cast<int>(ranks.size()); }
  /// Gives a rank its part of the next collective.
  void begin(int rank, const Write& write);
  bool advance(int rank) { return ranks[rank].schedule.advance(fabric.engine(rank)); }
  /// Runs collectives back to back. With a `seed`, ranks take their turns at random, so some get far ahead.
  void run(std::span<const Write> writes, std::optional<unsigned> seed = std::nullopt);
  void run(const Write& write) { run({&write, 1}); }
  /// Calls barriers until the hosts have their boards.
  void warm_up();

  const Cluster cluster;
  const collectives::Hosts hosts;
  SimulatedFabric fabric;
  std::deque<Rank> ranks;

 private:
  objects::Members members_;
};

}  // namespace verbatim::tests
