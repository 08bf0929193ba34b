#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "include/mpi.h"
#include "lib/objects/object.hpp"
#include "lib/objects/session.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::objects {

using protocols::PeerId;

class Group : public Object {
 public:
  using Handle = MPI_Group;
  static constexpr Kind kind = Kind::group;
  explicit Group(std::vector<PeerId> peers, Ref<Session> origin = {})
      : Object(kind), session(std::move(origin)), peers_(std::move(peers)) {}

  int size() const { return static_cast<int>(peers_.size()); }
  const std::vector<PeerId>& peers() const { return peers_; }
  /// `MPI_UNDEFINED` if it is no member.
  int rank_of(PeerId peer) const;
  bool contains(PeerId peer) const { return rank_of(peer) != MPI_UNDEFINED; }
  /// `MPI_IDENT`, `MPI_SIMILAR` or `MPI_UNEQUAL`.
  int compare(const Group& other) const;

  const Ref<Session> session;

 private:
  std::vector<PeerId> peers_;
  mutable std::unordered_map<PeerId, int> ranks_;
};

}  // namespace verbatim::objects
