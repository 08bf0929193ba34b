#include "lib/objects/communicator.hpp"

#include <utility>

namespace verbatim::objects {
namespace {

Group& group_of(const Members& members, const Ref<Session>& session, Ref<Group>& cached) {
  if (!cached) cached = make<Group>(members.table() ? members.table()->peers : std::vector<PeerId>(), session);
  return *cached;
}

}  // namespace

void Communicator::set_members(Members local, int rank, Members remote) {
  local_ = std::move(local);
  remote_ = std::move(remote);
  size_ = local_.size();
  targets_ = (is_inter() ? remote_ : local_).team(rank, context(), Space::point_to_point);
}

Group& Communicator::local_group() { return group_of(local_, session, local_group_); }
Group& Communicator::remote_group() { return group_of(remote_, session, remote_group_); }

}  // namespace verbatim::objects
