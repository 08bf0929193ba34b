#include "lib/collectives/hierarchy/hosts.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace verbatim::collectives {
namespace {

std::vector<int> first_ranks_of(const Hosts& hosts) {
  std::vector<int> ranks(hosts.count());
  for (int host = 0; host < hosts.count(); ++host) ranks[host] = hosts.ranks_on(host).front();
  return ranks;
}

}  // namespace

Hosts::Hosts(std::vector<int> of_rank) : host_of_(std::move(of_rank)), ranks_(host_of_.size()) {
  std::unordered_map<int, int> numbers;
  for (int& host : host_of_) host = numbers.try_emplace(host, numbers.size()).first->second;
  keeps_rank_order_ = std::ranges::is_sorted(host_of_);

  starts_.resize(numbers.size() + 1);
  for (const int host : host_of_) fullest_ = std::max(fullest_, ++starts_[host + 1]);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<int> next = starts_;
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) ranks_[next[host_of_[rank]]++] = rank;
}

int Hosts::index_of(int rank) const {
  const std::span<const int> neighbours = ranks_on(host_of(rank));
  return static_cast<int>(std::ranges::lower_bound(neighbours, rank) - neighbours.begin());
}

Hierarchy::Hierarchy(const Hosts& all, const objects::Team& team)
    : hosts(all),
      own_host(all.host_of(team.rank)),
      own_index(all.index_of(team.rank)),
      locals(objects::Members::chosen(team, all.ranks_on(own_host))),
      first_ranks(objects::Members::chosen(team, first_ranks_of(all))) {}

Levels::Levels(Schedule& schedule, const Team& team, int root)
    : locals(team.hierarchy->locals.team(team.hierarchy->own_index, team.own_context, team.space), *team.forced),
      leaders(team.hierarchy->first_ranks.team(team.hierarchy->own_host, team.own_context, team.space), *team.forced),
      root_host(team.hierarchy->hosts.host_of(root)) {
  const Hosts& hosts = team.hierarchy->hosts;
  if (locals.size() > 1) locals.sequence = team.sequence;
  leader = root_host == leaders.rank ? hosts.index_of(root) : 0;
  is_leader = locals.rank == leader;
  if (!is_leader || hosts.index_of(root) == 0) return;
  std::vector<int> ranks = first_ranks_of(hosts);
  ranks[root_host] = root;
  const auto& members = schedule.keep(std::make_shared<objects::Members>(objects::Members::chosen(team, ranks)));
  leaders = {members.team(leaders.rank, team.own_context, team.space), *team.forced};
}

}  // namespace verbatim::collectives
