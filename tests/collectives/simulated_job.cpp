#include "tests/collectives/simulated_job.hpp"

#include <random>

#include "lib/system/mapping.hpp"

namespace verbatim::tests {

using collectives::host::Arena;

Cluster Cluster::in_blocks(int hosts, int ranks_each) {
  Cluster cluster;
  for (int rank = 0; rank < hosts * ranks_each; ++rank) cluster.hosts.push_back(rank / ranks_each);
  return cluster;
}

Conditions roomy_conditions() {
  Conditions conditions;
  conditions.costs.max_packet = conditions.costs.eager_limit = 16 << 10;
  conditions.costs.max_transfer = 1 << 20;
  conditions.costs.segment = 64 << 10;
  return conditions;
}

objects::Reduction reduction_of(MPI_Op op, MPI_Datatype type) {
  static objects::Handles& handles = *new objects::Handles;
  if (!handles.find<objects::Op>(MPI_SUM)) {
    predefine_datatypes(handles);
    predefine_ops(handles);
  }
  return {*handles.find<objects::Op>(op), *handles.find<objects::Datatype>(type)};
}

SimulatedJob::SimulatedJob(Cluster layout, const Conditions& conditions)
    : cluster(std::move(layout)), hosts(cluster.hosts), fabric(static_cast<int>(cluster.hosts.size()), conditions) {
  std::vector<PeerId> peers;
  peers.reserve(cluster.hosts.size());
  for (int rank = 0; rank < std::ssize(cluster.hosts); ++rank) peers.push_back(PeerId{rank});
  members_ = {std::move(peers), {objects::ContextNumber::world}};

  std::vector<std::shared_ptr<std::byte>> memories;
  for (int host = 0; host < hosts.count(); ++host) {
    const auto pages =
        std::make_shared<system::Mapping>(system::Mapping::anonymous(Arena::memory_for(hosts.size_of(host), 1)));
    memories.emplace_back(pages, pages->data());
  }
  for (int number = 0; number < members_.size(); ++number) {
    Rank& rank = ranks.emplace_back(
        Team(members_.team(number, objects::ContextNumber::world, objects::Space::collective), cluster.forced));
    const int host = hosts.host_of(number), index = hosts.index_of(number);
    rank.arena = std::make_shared<Arena>(memories[host], hosts.size_of(host), index, cluster.has_shares,
                                         fabric.worker(number), [this, index] { return cluster.place_of(index); });
    if (hosts.count() > 1 && hosts.fullest() > 1) rank.team.hierarchy = &rank.hierarchy.emplace(hosts, rank.team);
    if (hosts.size_of(host) > 1) rank.team.sequence = &rank.sequence.emplace(rank.arena);
  }
}

void SimulatedJob::begin(int rank, const Write& write) {
  Schedule& schedule = ranks[rank].schedule;
  schedule.clear();
  schedule.set_tag(schedule.tag() + 1);
  write(schedule, ranks[rank].team);
  schedule.rewind();
}

void SimulatedJob::run(std::span<const Write> writes, std::optional<unsigned> seed) {
  std::mt19937 generator(seed.value_or(0));
  std::vector<std::size_t> finished(size());
  for (int rank = 0; rank < size(); ++rank) begin(rank, writes.front());
  for (int idle_rounds = 0, left = size(); left > 0; idle_rounds = fabric.run_one_round() ? 0 : idle_rounds + 1) {
    require(idle_rounds < 5, "a collective never ends");
    const int slow = static_cast<int>(generator() % 5);
    for (int rank = 0; rank < size(); ++rank) {
      if (seed && idle_rounds == 0 && (rank % 5 == slow || generator() % 2 == 0)) continue;
      while (finished[rank] < writes.size() && advance(rank)) {
        idle_rounds = 0;
        ++finished[rank] < writes.size() ? begin(rank, writes[finished[rank]]) : void(--left);
      }
    }
  }
}

void SimulatedJob::warm_up() {
  run(std::vector<Write>(3, [](Schedule& schedule, const Team& team) { barrier(schedule, team); }));
}

}  // namespace verbatim::tests
