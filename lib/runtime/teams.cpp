#include "lib/runtime/teams.hpp"

#include "lib/collectives/aggregated/client.hpp"
#include "lib/collectives/hierarchy/hosts.hpp"
#include "lib/collectives/host/call.hpp"
#include "lib/runtime/aggregation.hpp"
#include "lib/runtime/process.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/topology.hpp"

namespace verbatim::runtime {

using collectives::host::Arena;

/// Collectives that all ranks start in one order.
struct Series {
  explicit Series(const std::shared_ptr<Arena>& arena) : sequence(arena) {}

  collectives::host::Sequence sequence;
  std::unique_ptr<collectives::aggregated::Client> client;
};

/// What a communicator keeps for its collectives.
struct Teams {
  explicit Teams(const std::shared_ptr<Arena>& arena) : blocking(arena), nonblocking(arena) {}

  std::optional<collectives::Hierarchy> hierarchy;
  bool shares_memory = false;
  bool may_aggregate = false;
  double bytes_reduced = 0;
  Series blocking;
  Series nonblocking;
};

namespace {

const collectives::Hosts& hosts_of(const Job& job, objects::RankTable& table) {
  if (!table.hosts) {
    std::vector<int> of_rank;
    of_rank.reserve(table.peers.size());
    for (const protocols::PeerId peer : table.peers) of_rank.push_back(job.directory.locality(peer).host);
    table.hosts = std::make_shared<const collectives::Hosts>(std::move(of_rank));
  }
  return *table.hosts;
}

[[gnu::noinline]] Teams& make_teams(const Job& job, objects::Communicator& communicator) {
  auto teams = std::make_shared<Teams>(job.arena);
  int locals = communicator.size();
  if (job.fabric.spans_hosts()) {
    const collectives::Hosts& hosts = hosts_of(job, *communicator.local_members().table());
    locals = hosts.size_of(hosts.host_of(communicator.rank()));
    if (hosts.count() > 1 && hosts.fullest() > 1) teams->hierarchy.emplace(hosts, communicator.locals());
  }
  teams->shares_memory = job.arena && locals > 1;
  teams->may_aggregate = job.aggregator && (job.aggregator->takes_every_rank ? 1 : locals) < communicator.size();
  return *(communicator.teams = std::move(teams));
}

}  // namespace

std::shared_ptr<Arena> open_arena(const system::Settings& settings, const Fabric& fabric,
                                  std::optional<system::HostMemory>& host, protocols::Worker& worker) {
  if (!fabric.has_shared_memory()) return nullptr;
  // The check mode and the timeline see only messages.
  const std::size_t shares = settings.check || settings.trace ? 0 : Arena::shares_within(settings.collective_budget);
  const auto memory = std::make_shared<system::Mapping>(host->share(Arena::memory_for(host->ranks().size(), shares)));
  return std::make_shared<Arena>(std::shared_ptr<std::byte>(memory, memory->data()), host->ranks().size(),
                                 host->own_index(), shares, worker, system::parts_around_this_thread);
}

void print_board_counters(const Job& job, int rank) {
  if (job.aggregator) system::warn(objects::text_of("rank=", rank, " aggregated=", job.aggregator->bytes));
  if (!job.arena || job.arena->calls == 0) return;
  system::warn(
      objects::text_of("rank=", rank, " transport=shm collectives=", job.arena->calls, " written=", job.arena->bytes));
}

collectives::Team team_without_board(Process& process, objects::Communicator& communicator) {
  const Teams& teams = communicator.teams ? *communicator.teams : make_teams(*process.job, communicator);
  collectives::Team team(communicator.locals(), process.settings.algorithms);
  if (teams.hierarchy) team.hierarchy = &*teams.hierarchy;
  return team;
}

collectives::Team team_for(Process& process, objects::Communicator& communicator, Form form,
                           collectives::Schedule& schedule) {
  collectives::Team team = team_without_board(process, communicator);
  Teams& teams = *communicator.teams;
  // An aggregator takes its data through the host in any case.
  team.may_have_devices = process.job->may_have_devices && !teams.may_aggregate;
  if (!teams.shares_memory && !teams.may_aggregate) return team;
  Series& series = form == Form::blocking      ? teams.blocking
                   : form == Form::nonblocking ? teams.nonblocking
                                               : schedule.keep(std::make_shared<Series>(process.job->arena));
  if (teams.shares_memory) team.sequence = &series.sequence;
  if (!teams.may_aggregate) return team;
  if (!series.client)
    series.client = std::make_unique<collectives::aggregated::Client>(process.job->aggregator, series.sequence.queue,
                                                                      teams.bytes_reduced);
  team.aggregator = series.client.get();
  team.aggregator->wishes = wishes_of(*process.job->aggregator, communicator.hints);
  return team;
}

}  // namespace verbatim::runtime
