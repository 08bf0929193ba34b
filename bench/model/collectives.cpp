// Every algorithm that works between hosts, beside the selection table's choice.
#include <algorithm>
#include <cstdio>

#include "bench/model/reports.hpp"
#include "bench/model/timed_job.hpp"
#include "lib/collectives/selection.hpp"
#include "lib/system/text.hpp"

namespace verbatim::model {
namespace {

using collectives::Algorithm;
using collectives::Collective;

constexpr std::size_t most_bytes = 4 << 20;

/// `bytes` is the whole of a rank's buffer.
void call(Collective collective, std::size_t bytes, Schedule& schedule, const Team& team) {
  static std::vector<std::byte> input(most_bytes), output(most_bytes);
  const std::size_t block = bytes / team.size();
  const Buffer own(input.data(), block);
  const Blocks sent = Blocks::packed({input.data(), bytes}, block),
               received = Blocks::packed({output.data(), bytes}, block);
  schedule.set_reduction(reduction_of(MPI_BOR, MPI_BYTE));
  switch (collective) {
    case Collective::barrier: return barrier(schedule, team);
    case Collective::bcast: return broadcast(schedule, team, {output.data(), bytes}, 0);
    case Collective::gather: return gather(schedule, team, own, received, 0);
    case Collective::scatter: return scatter(schedule, team, received, own, 0);
    case Collective::allgather: return allgather(schedule, team, own, received);
    case Collective::alltoall: return alltoall(schedule, team, sent, received);
    case Collective::reduce: return reduce(schedule, team, input.data(), output.data(), bytes, 0);
    case Collective::allreduce: return allreduce(schedule, team, input.data(), output.data(), bytes);
    case Collective::reduce_scatter:
      return reduce_scatter(schedule, team, input.data(), output.data(), std::vector(team.size(), block));
  }
}

double time_of(Cluster cluster, Collective collective, std::optional<Algorithm> algorithm, std::size_t bytes) {
  if (algorithm) cluster.force(collective, *algorithm);
  return TimedJob({.cluster = cluster}).slowest([&](Schedule& schedule, const Team& team) {
    call(collective, bytes, schedule, team);
  });
}

}  // namespace

double report_collectives() {
  double worst = 1;
  for (const auto& [hosts, ranks_each] : {std::pair{4, 1}, {16, 1}, {64, 1}, {8, 16}}) {
    const Cluster cluster = Cluster::in_blocks(hosts, ranks_each);
    std::printf("\n%d hosts of %d (modelled µs)\n\n| collective | bytes | each algorithm | chosen | over the best |\n",
                hosts, ranks_each);
    std::puts("| --- | --- | --- | --- | --- |");
    for (std::size_t index = 0; index < system::collective_names.size(); ++index) {
      const auto collective = static_cast<Collective>(index);
      for (std::size_t bytes = 1 << 10; bytes <= (collective == Collective::barrier ? 1 << 10 : most_bytes);
           bytes *= 4) {
        std::printf("| %s | %s |", std::string(name_of(collective)).c_str(),
                    system::size_text(collective == Collective::barrier ? 0 : bytes).c_str());
        const double chosen = time_of(cluster, collective, std::nullopt, bytes);
        double best = chosen;
        for (const Algorithm algorithm : algorithms_of(collective)) {
          if (algorithm == Algorithm::aggregated) continue;
          if (!works_in(ranks_each > 1 ? collectives::Scope::hosts : collectives::Scope::anywhere, algorithm)) continue;
          const double time = time_of(cluster, collective, algorithm, bytes);
          std::printf(" %s %.1f", std::string(name_of(algorithm)).c_str(), time);
          best = std::min(best, time);
        }
        std::printf(" | %.1f | %.2f |\n", chosen, chosen / best);
        worst = std::max(worst, chosen / best);
      }
    }
  }
  std::printf("\nIn the model, the table's choice takes at most %.2f times as long as the best.\n", worst);
  return worst;
}

}  // namespace verbatim::model
