#include <algorithm>
#include <vector>

#include "lib/api/arguments.hpp"

namespace verbatim::api {
namespace {

using objects::PeerId;

Group& group_of(MPI_Group group) { return lookup<Group>(group, "group"); }

/// The new group belongs to the session of `origin`.
void give(std::vector<PeerId> peers, MPI_Group origin, MPI_Group* newgroup) {
  MPI_Group& handle = at(newgroup, "newgroup");
  handle = peers.empty() ? MPI_GROUP_EMPTY
                         : process().handles.give(*objects::make<Group>(std::move(peers), group_of(origin).session));
}

/// The members of `from` that are, or are not, in `other`.
std::vector<PeerId> filtered(const Group& from, const Group& other, bool keeps_common) {
  std::vector<PeerId> peers = from.peers();
  std::erase_if(peers, [&](PeerId peer) { return other.contains(peer) != keeps_common; });
  return peers;
}

void group_union(MPI_Group first, MPI_Group second, MPI_Group* newgroup) {
  std::vector<PeerId> peers = group_of(first).peers();
  std::ranges::copy(filtered(group_of(second), group_of(first), false), std::back_inserter(peers));
  give(std::move(peers), first == MPI_GROUP_EMPTY ? second : first, newgroup);
}

template <bool keeps_common>
void filter(MPI_Group first, MPI_Group second, MPI_Group* newgroup) {
  give(filtered(group_of(first), group_of(second), keeps_common), first, newgroup);
}

/// Distinct ranks of a group, in the order in which they were chosen.
class Selection {
 public:
  explicit Selection(MPI_Group group) : group_(group_of(group)), is_chosen_(group_.size()) {}

  void add(int rank) {
    check_rank(rank, group_.size(), "a rank");
    if (is_chosen_[rank]) fail(MPI_ERR_RANK, "rank ", rank, " is named twice");
    is_chosen_[rank] = true;
    chosen_.push_back(group_.peers()[rank]);
  }

  void add(const int (&range)[3]) {
    const auto [first, last, stride] = range;
    if (stride == 0 || (stride > 0 ? first > last : first < last)) {
      fail(MPI_ERR_ARG, "the range from ", first, " by ", stride, " never reaches ", last);
    }
    for (long rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) add(static_cast<int>(rank));
  }

  std::vector<PeerId> peers(bool includes) const {
    return includes ? chosen_ : filtered(group_, Group(chosen_), false);
  }

 private:
  const Group& group_;
  std::vector<bool> is_chosen_;
  std::vector<PeerId> chosen_;
};

/// `choices` are ranks, or ranges of them.
template <bool includes>
void select(MPI_Group group, int n, auto* choices, MPI_Group* newgroup) {
  Selection selection(group);
  for (const auto& choice : array_at(choices, n, "ranks")) selection.add(choice);
  give(selection.peers(includes), group, newgroup);
}

void size(MPI_Group group, int* size) { at(size, "size") = group_of(group).size(); }
void rank(MPI_Group group, int* rank) { at(rank, "rank") = group_of(group).rank_of(PeerId{process().world->rank()}); }
void compare(MPI_Group first, MPI_Group second, int* result) {
  at(result, "result") = group_of(first).compare(group_of(second));
}

void translate_ranks(MPI_Group first, int n, const int* ranks1, MPI_Group second, int* ranks2) {
  const Group& from = group_of(first);
  const Group& to = group_of(second);
  const std::span<const int> ranks = array_at(ranks1, n, "ranks1");
  for (const int rank : ranks) {
    if (rank != MPI_PROC_NULL) check_rank(rank, from.size(), "a rank");
  }
  std::ranges::transform(ranks, array_at(ranks2, n, "ranks2").begin(),
                         [&](int rank) { return rank == MPI_PROC_NULL ? rank : to.rank_of(from.peers()[rank]); });
}

void free_group(MPI_Group* group) {
  // Constructors return the predefined empty group, and programs free what they were given.
  if (at(group, "group") != MPI_GROUP_EMPTY) objects::Handles::take_back(lookup_to_free<Group>(group, "group"));
  *group = MPI_GROUP_NULL;
}

}  // namespace

VERBATIM_EXPORT(Group_size, 2, size)
VERBATIM_EXPORT(Group_rank, 2, rank)
VERBATIM_EXPORT(Group_compare, 3, compare)
VERBATIM_EXPORT(Group_translate_ranks, 5, translate_ranks)
VERBATIM_EXPORT(Group_union, 3, group_union)
VERBATIM_EXPORT(Group_intersection, 3, filter<true>)
VERBATIM_EXPORT(Group_difference, 3, filter<false>)
VERBATIM_EXPORT(Group_incl, 4, select<true>)
VERBATIM_EXPORT(Group_excl, 4, select<false>)
VERBATIM_EXPORT(Group_range_incl, 4, select<true>)
VERBATIM_EXPORT(Group_range_excl, 4, select<false>)
VERBATIM_EXPORT(Group_free, 1, free_group)

}  // namespace verbatim::api
