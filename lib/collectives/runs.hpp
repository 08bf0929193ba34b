// How a reduction's elements are dealt to the ranks, and who gets the results.
#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

namespace verbatim::collectives {

struct Run {
  std::size_t first;
  std::size_t count;

  /// As much of `most` elements from its `at`th as it has.
  Run piece(std::size_t at, std::size_t most) const {
    at = std::min(at, count);
    return {first + at, std::min(most, count - at)};
  }
};

/// How many elements fill whole vectors. Cut only there, an element meets the same instructions however it travels.
inline std::size_t elements_in_vectors(std::size_t element_size) {
  return 64 / std::gcd<std::size_t>(64, element_size);
}

/// How many elements make a piece of at most so many bytes. It is at least one.
inline std::size_t elements_in_piece(std::size_t bytes, std::size_t element_size) {
  const std::size_t elements = std::max<std::size_t>(bytes / element_size, 1), unit = elements_in_vectors(element_size);
  return elements < unit ? elements : elements / unit * unit;
}

/// Consecutive runs of elements, one for each rank.
class Runs {
 public:
  /// The last ones may be short or empty.
  Runs(std::size_t count, std::size_t element_size, int ranks) : count_(count) {
    const std::size_t unit = elements_in_vectors(element_size);
    longest_ = ((count + ranks - 1) / ranks + unit - 1) / unit * unit;
  }
  explicit Runs(std::span<const std::size_t> counts)
      : count_(std::reduce(counts.begin(), counts.end())), longest_(std::ranges::max(counts)) {
    if (longest_ * counts.size() == count_) return;
    starts_.resize(counts.size() + 1);
    std::partial_sum(counts.begin(), counts.end(), starts_.begin() + 1);
  }

  std::size_t count() const { return count_; }
  /// None is longer.
  std::size_t longest() const { return longest_; }
  bool is_even() const { return starts_.empty(); }
  Run operator[](int rank) const {
    if (is_even()) return Run{0, count_}.piece(rank * longest_, longest_);
    return {starts_[rank], starts_[rank + 1] - starts_[rank]};
  }

 private:
  std::size_t count_;
  std::size_t longest_;
  std::vector<std::size_t> starts_;
};

/// In the place of a root: each rank gets the whole result, or its own run of it at the start of its output.
inline constexpr int to_all = -1, to_owners = -2;

/// The arguments of Reduce, Allreduce and Reduce_scatter. `input` may be `output`.
struct Reducing {
  const void* input;
  void* output;
  Runs runs;
  int root;
};

}  // namespace verbatim::collectives
