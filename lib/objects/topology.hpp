// Process topologies: how the ranks of a communicator neighbour each other.
#pragma once

#include <span>
#include <variant>
#include <vector>

namespace verbatim::objects {

struct Cartesian {
  std::vector<int> extents;
  std::vector<int> periodic;

  std::vector<int> coordinates_of(int rank) const;
  /// `MPI_PROC_NULL` if a coordinate lies outside a dimension that is not periodic.
  int rank_at(std::span<const int> coordinates) const;
  int shifted(int rank, int dimension, long displacement) const;
};

struct Graph {
  std::vector<int> ends;  ///< Where each rank's neighbours end in `edges`.
  std::vector<int> edges;

  std::span<const int> neighbours_of(int rank) const;
};

struct DistributedGraph {
  bool is_weighted = false;
  std::vector<int> source_weights;
  std::vector<int> destination_weights;
};

struct Topology {
  std::variant<Cartesian, Graph, DistributedGraph> shape;
  /// This rank's neighbours, in the order of the neighbourhood collectives.
  std::vector<int> sources;
  std::vector<int> destinations;

  static Topology of(Cartesian grid, int rank);
  static Topology of(Graph graph, int rank);
};

/// Factors `nodes` into `count` numbers in falling order, as close to each other as they can be.
std::vector<int> balanced_factors(int nodes, int count);

}  // namespace verbatim::objects
