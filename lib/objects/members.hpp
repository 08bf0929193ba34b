#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "lib/objects/team.hpp"

namespace verbatim::collectives {
class Hosts;
}

namespace verbatim::objects {

/// The processes of a communicator, by rank. Its duplicates share this.
struct RankTable {
  std::vector<PeerId> peers;
  std::shared_ptr<const collectives::Hosts> hosts{};  ///< Filled in when first needed.
};

/// Owns what a `Team` refers to.
class Members {
 public:
  Members() = default;
  /// `contexts` has each member's, or one for all.
  Members(std::shared_ptr<RankTable> table, std::vector<ContextNumber> contexts)
      : table_(std::move(table)), contexts_(std::move(contexts)) {
    if (contexts_.size() > 1 && std::ranges::adjacent_find(contexts_, std::not_equal_to()) == contexts_.end()) {
      contexts_ = std::vector{contexts_.front()};
    }
  }
  Members(std::vector<PeerId> peers, std::vector<ContextNumber> contexts)
      : Members(std::make_shared<RankTable>(RankTable{std::move(peers)}), std::move(contexts)) {}

  /// Some members of a team, in the order of their `ranks` there.
  static Members chosen(const Team& team, const auto& ranks) {
    std::vector<PeerId> peers;
    std::vector<ContextNumber> contexts;
    for (const int rank : ranks) {
      peers.push_back(team.peers[rank]);
      contexts.push_back(team.context(rank));
    }
    return {std::move(peers), std::move(contexts)};
  }

  int size() const { return table_ ? static_cast<int>(table_->peers.size()) : 0; }
  const std::shared_ptr<RankTable>& table() const { return table_; }

  Team team(int rank, ContextNumber own_context, Space space) const {
    const int context_mask = contexts_.size() > 1 ? ~0 : 0;
    return {table_ ? table_->peers.data() : nullptr, contexts_.data(), size(), context_mask, rank, own_context, space};
  }

 private:
  std::shared_ptr<RankTable> table_;
  std::vector<ContextNumber> contexts_;
};

}  // namespace verbatim::objects
