#include "lib/objects/group.hpp"

#include <algorithm>

namespace verbatim::objects {

int Group::rank_of(PeerId peer) const {
  // The world and its duplicates need no index.
  const std::size_t same_place = protocols::index_of(peer);
  if (same_place < peers_.size() && peers_[same_place] == peer) return static_cast<int>(same_place);
  if (ranks_.empty()) {
    for (int rank = 0; rank < size(); ++rank) ranks_.emplace(peers_[rank], rank);
  }
  const auto found = ranks_.find(peer);
  return found == ranks_.end() ? MPI_UNDEFINED : found->second;
}

int Group::compare(const Group& other) const {
  if (peers_ == other.peers_) return MPI_IDENT;
  const bool same_members =
      size() == other.size() && std::ranges::all_of(peers_, [&](PeerId peer) { return other.contains(peer); });
  return same_members ? MPI_SIMILAR : MPI_UNEQUAL;
}

}  // namespace verbatim::objects
