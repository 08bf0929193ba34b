#include "lib/objects/topology.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "include/mpi.h"

namespace verbatim::objects {
namespace {

/// Of two falling factorisations, the better one's ends differ less. If they tie, its smallest factors are larger.
bool is_better_balanced(const std::vector<int>& one, const std::vector<int>& other) {
  const int excess = (one.front() - one.back()) - (other.front() - other.back());
  if (excess != 0) return excess < 0;
  return std::lexicographical_compare(other.rbegin(), other.rend(), one.rbegin(), one.rend());
}

/// Searches the falling factorisations for the best balanced.
struct FactorSearch {
  std::vector<int> divisors;
  std::size_t count;
  std::vector<int> chosen{};
  std::vector<int> best{};

  void extend(int rest, int most) {
    if (rest == 1) {
      std::vector<int> factors = chosen;
      factors.resize(count, 1);
      if (best.empty() || is_better_balanced(factors, best)) best = std::move(factors);
      return;
    }
    const auto places = static_cast<double>(count - chosen.size());
    for (const int divisor : divisors) {
      if (divisor > most) break;
      if (rest % divisor != 0 || std::pow(divisor, places) < rest) continue;
      chosen.push_back(divisor);
      // No later factor can be above the geometric mean of what is left.
      const double smallest_at_best = places > 1 ? std::pow(rest / divisor, 1 / (places - 1)) : divisor;
      // The half keeps ties in, however the root was rounded.
      if (best.empty() || chosen.front() - smallest_at_best < best.front() - best.back() + 0.5) {
        extend(rest / divisor, divisor);
      }
      chosen.pop_back();
    }
  }
};

}  // namespace

std::vector<int> Cartesian::coordinates_of(int rank) const {
  std::vector<int> coordinates(extents.size());
  for (std::size_t dimension = extents.size(); dimension-- > 0; rank /= extents[dimension]) {
    coordinates[dimension] = rank % extents[dimension];
  }
  return coordinates;
}

int Cartesian::rank_at(std::span<const int> coordinates) const {
  int rank = 0;
  for (std::size_t dimension = 0; dimension < extents.size(); ++dimension) {
    const int extent = extents[dimension];
    const int wrapped = (coordinates[dimension] % extent + extent) % extent;
    if (wrapped != coordinates[dimension] && !periodic[dimension]) return MPI_PROC_NULL;
    rank = rank * extent + wrapped;
  }
  return rank;
}

int Cartesian::shifted(int rank, int dimension, long displacement) const {
  std::vector<int> coordinates = coordinates_of(rank);
  const long extent = extents[dimension];
  coordinates[dimension] +=
      static_cast<int>(periodic[dimension] ? displacement % extent : std::clamp(displacement, -extent, extent));
  return rank_at(coordinates);
}

std::span<const int> Graph::neighbours_of(int rank) const {
  return {edges.begin() + (rank == 0 ? 0 : ends[rank - 1]), edges.begin() + ends[rank]};
}

Topology Topology::of(Cartesian grid, int rank) {
  std::vector<int> neighbours;
  for (int dimension = 0; dimension < std::ssize(grid.extents); ++dimension) {
    for (const int step : {-1, 1}) neighbours.push_back(grid.shifted(rank, dimension, step));
  }
  return {std::move(grid), neighbours, neighbours};
}

Topology Topology::of(Graph graph, int rank) {
  const std::span<const int> own = graph.neighbours_of(rank);
  const std::vector<int> neighbours(own.begin(), own.end());
  return {std::move(graph), neighbours, neighbours};
}

std::vector<int> balanced_factors(int nodes, int count) {
  FactorSearch search{.divisors = {nodes}, .count = static_cast<std::size_t>(count)};
  for (int divisor = 2; divisor <= nodes / divisor; ++divisor) {
    if (nodes % divisor != 0) continue;
    search.divisors.push_back(divisor);
    if (divisor != nodes / divisor) search.divisors.push_back(nodes / divisor);
  }
  std::ranges::sort(search.divisors);
  search.extend(nodes, nodes);
  return search.best;
}

}  // namespace verbatim::objects
