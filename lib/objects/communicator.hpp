#pragma once

#include <array>
#include <climits>
#include <memory>
#include <string>

#include "include/mpi.h"
#include "lib/objects/attributes.hpp"
#include "lib/objects/errhandler.hpp"
#include "lib/objects/group.hpp"
#include "lib/objects/info.hpp"
#include "lib/objects/members.hpp"
#include "lib/objects/topology.hpp"

namespace verbatim::runtime {
struct Streams;
struct Teams;
}  // namespace verbatim::runtime

namespace verbatim::objects {

class Communicator : public Object {
 public:
  using Handle = MPI_Comm;
  static constexpr Kind kind = Kind::communicator;

  /// Owns `context`. It has no members until `set_members`.
  Communicator(ContextNumbers& numbers, ContextNumber context)
      : Object(kind), targets_{.own_context = context}, numbers_(numbers) {}
  ~Communicator() override { numbers_.give_back(context()); }

  /// `remote` is empty but for an intercommunicator.
  void set_members(Members local, int rank, Members remote = {});
  const Members& local_members() const { return local_; }
  const Members& remote_members() const { return remote_; }

  int rank() const { return targets_.rank; }
  int size() const { return size_; }
  bool is_inter() const { return remote_.table() != nullptr; }
  ContextNumber context() const { return targets_.own_context; }

  /// The ranks that a source or a destination names: those of the other side, in an intercommunicator.
  Team targets(Space space) const {
    return {targets_.peers, targets_.contexts, targets_.members, targets_.context_mask, rank(), context(), space};
  }
  /// The ranks of this side.
  Team locals() const {
    return is_inter() ? local_.team(rank(), context(), Space::collective_within_side) : targets(Space::collective);
  }

  Group& local_group();
  Group& remote_group();

  /// All ranks start their collectives in one order, so they give each the same tag. Blocking collectives are counted
  /// apart: other libraries forgive a rank that swaps one with a collective of another form, and programs rely on it.
  int next_collective_tag(bool is_blocking = false) {
    const int tag = coming_collective_tag(is_blocking);
    ++collectives_[is_blocking];
    return tag;
  }
  /// What `next_collective_tag` will return.
  int coming_collective_tag(bool is_blocking) const {
    return static_cast<int>((collectives_[is_blocking] * 2 + is_blocking) & INT_MAX);
  }

  Ref<Errhandler> errhandler;  ///< Null until the program sets one. Errors are fatal until then.
  Attributes attributes;
  Hints hints;
  std::string name;
  std::shared_ptr<const Topology> topology;
  std::shared_ptr<runtime::Teams> teams;      ///< For collectives. Made when first needed.
  std::shared_ptr<runtime::Streams> streams;  ///< Null unless `MPIX_Stream_comm_create` or its like made it.
  Ref<Session> session;

 private:
  Team targets_;
  int size_ = 0;
  std::array<unsigned, 2> collectives_{};
  Members local_;
  Members remote_;
  Ref<Group> local_group_;
  Ref<Group> remote_group_;
  ContextNumbers& numbers_;
};

}  // namespace verbatim::objects
