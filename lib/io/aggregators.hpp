// Which ranks do the disk's work in a collective access.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace verbatim::io {

class Aggregators {
 public:
  struct Candidate {
    int host = 0;
    int allowed_on_host = -1;  ///< Negative if the program has not said.
  };

  Aggregators() = default;
  /// Takes one for each rank.
  explicit Aggregators(std::span<const Candidate> ranks);

  /// How many there can be, nearest to the wish. A wish of 0 leaves it open.
  std::size_t count_for(std::size_t wish) const;
  /// The hosts take turns, so that any number of the first is spread evenly.
  int rank_of(std::size_t aggregator) const { return ranks_[aggregator]; }

 private:
  std::vector<int> ranks_;
  std::size_t usual_count_ = 0;
};

}  // namespace verbatim::io
