#include <vector>

#include "lib/collectives/hierarchy/algorithms.hpp"
#include "lib/collectives/packing.hpp"

namespace verbatim::collectives::by_host {

void barrier(Schedule& schedule, const Team& team) {
  const Levels levels(schedule, team);
  collectives::barrier(schedule, levels.locals);
  if (levels.is_leader) collectives::barrier(schedule, levels.leaders);
  collectives::broadcast(schedule, levels.locals, {}, levels.leader);
}

void broadcast(Schedule& schedule, const Team& team, const Buffer& buffer, int root) {
  const Levels levels(schedule, team, root);
  const std::size_t segment = segment_for(team.hierarchy->hosts);
  const auto cross = [&](std::size_t at) {
    between_hosts(schedule, levels, buffer.size() <= segment,
                  [levels, piece = piece_of(buffer, at, segment)](Schedule& steps) {
                    collectives::broadcast(steps, levels.leaders, piece, levels.root_host);
                  });
  };
  cross(0);
  for (std::size_t at = 0; at == 0 || at < buffer.size(); at += segment) {
    at + segment < buffer.size() ? cross(at + segment) : schedule.join();
    collectives::broadcast(schedule, levels.locals, piece_of(buffer, at, segment), levels.leader);
  }
}

void allgather(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all) {
  const Levels levels(schedule, team);
  const Hosts& hosts = team.hierarchy->hosts;
  const std::size_t total = all.total(team.size());
  const bool is_in_place = all.is_packed() && hosts.keeps_rank_order();
  const Buffer packed = is_in_place ? Buffer(all[0].data(), total) : schedule.scratch(total);

  std::vector<Buffer> of_hosts, of_locals;
  for (std::size_t at = 0; levels.is_leader && std::ssize(of_hosts) < hosts.count();) {
    const std::size_t start = at;
    const auto host = static_cast<int>(of_hosts.size());
    for (const int rank : hosts.ranks_on(host)) {
      if (host == levels.leaders.rank) of_locals.push_back(packed.slice(at, all[rank].size()));
      at += all[rank].size();
    }
    of_hosts.push_back(packed.slice(start, at - start));
  }
  std::optional<Buffer> given = own;
  if (!own && !(is_in_place && levels.is_leader)) given = all[team.rank];
  gather(schedule, levels.locals, given, Blocks(std::move(of_locals), all.is_regular()), levels.leader);
  schedule.wait();
  between_hosts(schedule, levels, true, [&](Schedule& steps) {
    collectives::allgather(steps, levels.leaders, std::nullopt, Blocks(of_hosts));
  });
  collectives::broadcast(schedule, levels.locals, packed, levels.leader);
  if (is_in_place) return;
  schedule.wait();
  unpack_blocks(schedule, team.size(), packed, all, [&hosts](int at) { return hosts.ranks()[at]; });
}

void allgather_in_rounds(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all) {
  const Levels levels(schedule, team);
  const Hosts& hosts = team.hierarchy->hosts;
  const auto behind = [&](int distance) { return (levels.leaders.rank - distance + hosts.count()) % hosts.count(); };
  const auto blocks_of = [&](int host) {
    std::vector<Buffer> blocks;
    for (const int rank : hosts.ranks_on(host)) blocks.push_back(all[rank]);
    return blocks;
  };
  collectives::allgather(schedule, levels.locals, own, Blocks(blocks_of(behind(0)), all.is_regular()));
  schedule.wait();
  for (int step = 0; step < hosts.count(); ++step) {
    const std::vector<Buffer> held = blocks_of(behind(step));
    if (step + 1 == hosts.count()) {
      schedule.join();
    } else {
      between_hosts(schedule, levels, false,
                    [levels, held, coming = blocks_of(behind(step + 1)), from = behind(1),
                     to = behind(hosts.count() - 1)](Schedule& steps) {
                      for (const Buffer& block : coming) steps.receive(levels.leaders, from, block);
                      for (const Buffer& block : held) steps.send(levels.leaders, to, block);
                    });
    }
    for (std::size_t index = 0; step > 0 && index < held.size(); ++index) {
      collectives::broadcast(schedule, levels.locals, held[index], levels.leader);
    }
  }
}

}  // namespace verbatim::collectives::by_host
