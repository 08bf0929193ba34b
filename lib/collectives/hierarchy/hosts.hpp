// Which of a team's ranks share a host.
#pragma once

#include <span>
#include <vector>

#include "lib/collectives/schedule.hpp"
#include "lib/objects/members.hpp"

namespace verbatim::collectives {

/// Hosts are numbered in the order of their first ranks.
class Hosts {
 public:
  /// Takes any number for each rank's host.
  explicit Hosts(std::vector<int> of_rank);

  int count() const { return static_cast<int>(starts_.size()) - 1; }
  int host_of(int rank) const { return host_of_[rank]; }
  /// All ranks, sorted by host.
  std::span<const int> ranks() const { return ranks_; }
  /// Where a host begins in `ranks`. That of `count` is the end.
  int start_of(int host) const { return starts_[host]; }
  int size_of(int host) const { return starts_[host + 1] - starts_[host]; }
  std::span<const int> ranks_on(int host) const { return ranks().subspan(starts_[host], size_of(host)); }
  /// A rank's place among those of its host.
  int index_of(int rank) const;
  int fullest() const { return fullest_; }
  bool keeps_rank_order() const { return keeps_rank_order_; }

 private:
  std::vector<int> host_of_;
  std::vector<int> ranks_;
  std::vector<int> starts_;
  int fullest_ = 0;
  bool keeps_rank_order_;
};

/// One rank's view of them.
struct Hierarchy {
  Hierarchy(const Hosts& all, const objects::Team& team);

  const Hosts& hosts;
  int own_host;
  int own_index;
  objects::Members locals;
  objects::Members first_ranks;  ///< Of each host.
};

/// The two teams in which a collective runs: the ranks of this host, and a leader from each host.
struct Levels {
  /// A root leads its host, and the others are led by their first ranks.
  Levels(Schedule& schedule, const Team& team, int root = 0);

  Team locals;
  Team leaders;
  int leader;  ///< Among the locals.
  bool is_leader;
  int root_host;
};

}  // namespace verbatim::collectives
