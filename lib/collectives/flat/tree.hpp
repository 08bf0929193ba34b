#pragma once

#include <algorithm>
#include <bit>

#include "lib/objects/team.hpp"

namespace verbatim::collectives::flat {

/// This rank's place in a binomial tree. Positions count from the root, and every subtree is a run of them.
class BinomialTree {
 public:
  BinomialTree(const objects::Team& team, int root)
      : size_(team.size()), root_(root), position_((team.rank - root + size_) % size_) {}

  int position() const { return position_; }
  bool is_root() const { return position_ == 0; }
  int rank_at(int position) const { return (position + root_) % size_; }
  int parent() const { return rank_at(position_ & (position_ - 1)); }
  /// How many positions the subtree at `position` holds.
  int span_of(int position) const { return position == 0 ? size_ : std::min(position & -position, size_ - position); }
  int span() const { return span_of(position_); }

  /// Visits the children's positions, from the nearest and smallest subtree.
  template <class Visit>
  void children_rising(Visit visit) const {
    for (int distance = 1; distance < span(); distance *= 2) visit(position_ + distance);
  }
  /// Visits them from the largest subtree, which has the furthest to pass things on.
  template <class Visit>
  void children_falling(Visit visit) const {
    for (int distance = static_cast<int>(std::bit_floor(span() - 1U)); distance > 0; distance /= 2) {
      visit(position_ + distance);
    }
  }

 private:
  int size_;
  int root_;
  int position_;
};

/// The largest power of two of the ranks. Each of its first corners stands for a pair of them.
struct Hypercube {
  int size;
  int surplus;

  explicit Hypercube(int ranks)
      : size(static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)))), surplus(ranks - size) {}
  bool is_paired(int rank) const { return rank < 2 * surplus; }
  int corner_of(int rank) const { return is_paired(rank) ? rank / 2 : rank - surplus; }
  int first_at(int corner) const { return corner < surplus ? 2 * corner : corner + surplus; }
  int last_at(int corner) const { return first_at(corner + 1) - 1; }
};

}  // namespace verbatim::collectives::flat
