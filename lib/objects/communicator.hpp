#pragma once

#include <array>
#include <climits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "include/mpi.h"
#include "lib/objects/attributes.hpp"
#include "lib/objects/errhandler.hpp"
#include "lib/objects/group.hpp"
#include "lib/objects/info.hpp"
#include "lib/objects/team.hpp"
#include "lib/objects/topology.hpp"

namespace verbatim::objects {

class Communicator : public Object {
 public:
  using Handle = MPI_Comm;
  static constexpr Kind kind = Kind::communicator;

  /// Owns `context`. It has no members until `set_members`.
  Communicator(ContextNumbers& numbers, ContextNumber context) : Object(kind), context_(context), numbers_(numbers) {}
  ~Communicator() override { numbers_.give_back(context_); }

  /// `remote` is empty but for an intercommunicator.
  void set_members(std::vector<Member> local, int rank, std::vector<Member> remote = {});

  int rank() const { return rank_; }
  int size() const { return static_cast<int>(local_.size()); }
  bool is_inter() const { return !remote_.empty(); }
  ContextNumber context() const { return context_; }

  /// The ranks that a source or a destination names: those of the other side, in an intercommunicator.
  Team targets(Space space) const { return {{targets_.data(), targets_.size()}, rank_, context_, space}; }
  /// The ranks of this side.
  Team locals() const {
    return {local_, rank_, context_, is_inter() ? Space::collective_within_side : Space::collective};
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
  std::vector<int> hosts;  ///< Of the local ranks. Filled in when first needed.

 private:
  std::span<const Member> targets_;
  int rank_ = 0;
  ContextNumber context_;
  std::array<unsigned, 2> collectives_{};
  std::vector<Member> local_;
  std::vector<Member> remote_;
  Ref<Group> local_group_;
  Ref<Group> remote_group_;
  ContextNumbers& numbers_;
};

}  // namespace verbatim::objects
