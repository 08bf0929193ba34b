// Small regular blocks travel up or down a tree, packed together. Others go straight between their rank and the root.
#include "lib/collectives/algorithms.hpp"
#include "lib/collectives/tree.hpp"

namespace verbatim::collectives {
namespace {

bool suits_tree(const Team& team, const Blocks& all, std::size_t block) {
  return all.is_regular() && team.size() > 6 && block > 0 && block <= 1024;
}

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

void gather_up_tree(Schedule& schedule, const Team& team, const Subtree& subtree, const Buffer& own,
                    const Blocks& all) {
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

void scatter_down_tree(Schedule& schedule, const Team& team, const Subtree& subtree, const Blocks& all,
                       const Buffer& own) {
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

}  // namespace

void gather(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all, int root) {
  const bool is_root = team.rank == root;
  const Buffer block = is_root ? all[root] : *own;
  if (suits_tree(team, all, block.size())) {
    gather_up_tree(schedule, team, Subtree(schedule, team, root, block.size()), block, all);
  } else if (is_root) {
    for (int rank = 0; rank < team.size(); ++rank) {
      if (rank != root) schedule.receive(team, rank, all[rank]);
    }
  } else {
    schedule.send(team, root, block);
  }
  if (is_root && own) schedule.copy(*own, block);
}

void scatter(Schedule& schedule, const Team& team, const Blocks& all, const std::optional<Buffer>& own, int root) {
  const bool is_root = team.rank == root;
  const Buffer block = is_root ? all[root] : *own;
  if (suits_tree(team, all, block.size())) {
    scatter_down_tree(schedule, team, Subtree(schedule, team, root, block.size()), all, block);
  } else if (is_root) {
    for (int rank = 0; rank < team.size(); ++rank) {
      if (rank != root) schedule.send(team, rank, all[rank]);
    }
  } else {
    schedule.receive(team, root, block);
  }
  if (is_root && own) schedule.copy(block, *own);
}

}  // namespace verbatim::collectives
