// The trees along which small data goes up and down a board. They follow the caches, NUMA nodes and packages.
//
// A reduction's bits do not depend on them. Its operands are always paired as in `Hypercube`, and a member passes up
// the sums of as many whole subtrees of that pairing as it has operands for. With ranks bound in order, those are few.
#pragma once

#include <span>
#include <vector>

#include "lib/collectives/host/arena.hpp"

namespace verbatim::collectives::host {

/// A program for a stack of sums.
struct Fold {
  /// Pushes the `index`th sum of a member's, and then replaces the top two by their sum, so many times.
  struct Step {
    int member;
    int index;
    int merges;
  };
  std::vector<Step> steps;
  int depth = 0;
  int sums = 0;  ///< That are left.
};

struct Forest {
  Forest(std::span<const Place> places, int own);

  bool is_top() const { return parent < 0; }

  /// At least two. Each reads all the others' posts, which saves a level.
  std::vector<int> tops;
  int parent = -1;  ///< Of this member, unless it is a top.
  std::vector<int> children;
  bool is_flat;

  Fold of_subtree;  ///< Of this member's operand and its children's sums.
  Fold of_tops;
  Fold of_all;  ///< Of every member's operand.
};

}  // namespace verbatim::collectives::host
