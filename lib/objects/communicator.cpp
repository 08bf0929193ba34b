#include "lib/objects/communicator.hpp"

#include <algorithm>
#include <utility>

namespace verbatim::objects {
namespace {

Group& group_of(const std::vector<Member>& members, Ref<Group>& cached) {
  if (!cached) {
    std::vector<PeerId> peers(members.size());
    std::ranges::transform(members, peers.begin(), &Member::peer);
    cached = make<Group>(std::move(peers));
  }
  return *cached;
}

}  // namespace

void Communicator::set_members(std::vector<Member> local, int rank, std::vector<Member> remote) {
  local_ = std::move(local);
  remote_ = std::move(remote);
  rank_ = rank;
  targets_ = is_inter() ? remote_ : local_;
}

Group& Communicator::local_group() { return group_of(local_, local_group_); }
Group& Communicator::remote_group() { return group_of(remote_, remote_group_); }

}  // namespace verbatim::objects
