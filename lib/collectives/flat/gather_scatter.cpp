#include "lib/collectives/flat/algorithms.hpp"
#include "lib/collectives/flat/tree.hpp"

namespace verbatim::collectives::flat {
namespace {

/// The packed blocks of this rank's subtree.
struct Subtree {
  BinomialTree tree;
  std::size_t block;
  Buffer packed;

  Subtree(Schedule& schedule, const Team& team, int root, std::size_t block_size)
      : tree(team, root), block(block_size), packed(schedule.scratch(tree.span() * block)) {}
  Buffer at(int position, int span) const { return packed.slice((position - tree.position()) * block, span * block); }
  Buffer of_child(int child) const { return at(child, tree.span_of(child)); }
};

}  // namespace

void gather_up_tree(Schedule& schedule, const Team& team, const Buffer& own, const Blocks& all, int root) {
  const Subtree subtree(schedule, team, root, own.size());
  const BinomialTree& tree = subtree.tree;
  tree.children_rising([&](int child) { schedule.receive(team, tree.rank_at(child), subtree.of_child(child)); });
  if (!tree.is_root()) schedule.copy(own, subtree.at(tree.position(), 1));
  schedule.wait();
  if (tree.is_root()) {
    for (int at = 1; at < team.size(); ++at) schedule.copy(subtree.at(at, 1), all[tree.rank_at(at)]);
  } else {
    schedule.send(team, tree.parent(), subtree.packed);
  }
}

void scatter_down_tree(Schedule& schedule, const Team& team, const Blocks& all, const Buffer& own, int root) {
  const Subtree subtree(schedule, team, root, own.size());
  const BinomialTree& tree = subtree.tree;
  if (tree.is_root()) {
    for (int at = 1; at < team.size(); ++at) schedule.copy(all[tree.rank_at(at)], subtree.at(at, 1));
  } else {
    schedule.receive(team, tree.parent(), subtree.packed);
    schedule.wait();
  }
  tree.children_falling([&](int child) { schedule.send(team, tree.rank_at(child), subtree.of_child(child)); });
  if (!tree.is_root()) schedule.copy(subtree.at(tree.position(), 1), own);
}

void gather_directly(Schedule& schedule, const Team& team, const Buffer& own, const Blocks& all, int root) {
  if (team.rank != root) schedule.send(team, root, own);
  for (int rank = 0; team.rank == root && rank < team.size(); ++rank) {
    if (rank != root) schedule.receive(team, rank, all[rank]);
  }
}

void scatter_directly(Schedule& schedule, const Team& team, const Blocks& all, const Buffer& own, int root) {
  if (team.rank != root) schedule.receive(team, root, own);
  for (int rank = 0; team.rank == root && rank < team.size(); ++rank) {
    if (rank != root) schedule.send(team, rank, all[rank]);
  }
}

}  // namespace verbatim::collectives::flat
