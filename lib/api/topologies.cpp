// Cartesian and graph topologies. Ranks keep their order, whatever `reorder` says.
#include <algorithm>

#include "lib/api/communicators.hpp"

namespace verbatim::api {
namespace {

using objects::Cartesian;
using objects::DistributedGraph;
using objects::Graph;
using objects::Topology;

template <class Shape>
const Shape& shape_of(MPI_Comm comm) {
  const auto& topology = communicator_of(comm).topology;
  const Shape* shape = topology ? std::get_if<Shape>(&topology->shape) : nullptr;
  if (!shape) fail(MPI_ERR_TOPOLOGY, "comm does not have the kind of topology that this function is for");
  return *shape;
}

std::vector<int> vector_at(const int* values, int count, const char* name, int error_class = MPI_ERR_ARG) {
  const std::span<const int> list = array_at(values, count, name, error_class);
  return {list.begin(), list.end()};
}

/// Copies as many as the program has room for.
void store(std::span<const int> values, int* out, int room, const char* name) {
  const std::span<int> space = array_at(out, std::min<MPI_Count>(room, std::ssize(values)), name);
  std::copy_n(values.begin(), space.size(), space.begin());
}

/// `topology_for` gets the rank in the new communicator.
void split_with_topology(Communicator& parent, int colour, MPI_Comm* newcomm, auto topology_for) {
  const runtime::NewCommunicator made = split(process(), parent, colour, 0);
  if (made) made->topology = std::make_shared<Topology>(topology_for(made->rank()));
  *newcomm = give(made);
}

int place_among_first(int nodes, const Communicator& communicator) {
  return communicator.rank() < nodes ? communicator.rank() : MPI_UNDEFINED;
}

template <class Shape>
void create_among_first(int nodes, Communicator& parent, const Shape& shape, MPI_Comm* newcomm) {
  split_with_topology(parent, parent.rank() < nodes ? 0 : MPI_UNDEFINED, newcomm,
                      [&](int rank) { return Topology::of(shape, rank); });
}

// Cartesian

int nodes_in(std::span<const int> dims, const Communicator& communicator) {
  long nodes = 1;
  for (const int extent : dims) {
    if (extent <= 0) fail(MPI_ERR_DIMS, "dims holds ", extent, ", but each must be at least 1");
    nodes *= extent;
    if (nodes > communicator.size())
      fail(MPI_ERR_ARG, "dims describes more ranks than the ", communicator.size(), " of comm");
  }
  return static_cast<int>(nodes);
}

void cart_create(MPI_Comm comm, int ndims, const int* dims, const int* periods, int /*reorder*/, MPI_Comm* comm_cart) {
  at(comm_cart, "comm_cart") = MPI_COMM_NULL;
  Communicator& parent = intracommunicator_of(comm);
  Cartesian grid{vector_at(dims, ndims, "dims", MPI_ERR_DIMS), vector_at(periods, ndims, "periods")};
  for (int& periodic : grid.periodic) periodic = periodic != 0;
  create_among_first(nodes_in(grid.extents, parent), parent, grid, comm_cart);
}

void cart_map(MPI_Comm comm, int ndims, const int* dims, const int* /*periods*/, int* newrank) {
  const Communicator& parent = intracommunicator_of(comm);
  at(newrank, "newrank") = place_among_first(nodes_in(array_at(dims, ndims, "dims", MPI_ERR_DIMS), parent), parent);
}

void cart_sub(MPI_Comm comm, const int* remain_dims, MPI_Comm* newcomm) {
  at(newcomm, "newcomm") = MPI_COMM_NULL;
  const auto& grid = shape_of<Cartesian>(comm);
  const std::span<const int> remains = array_at(remain_dims, std::ssize(grid.extents), "remain_dims");
  std::vector<int> corner = grid.coordinates_of(communicator_of(comm).rank());
  Cartesian part;
  for (std::size_t dimension = 0; dimension < remains.size(); ++dimension) {
    if (!remains[dimension]) continue;
    part.extents.push_back(grid.extents[dimension]);
    part.periodic.push_back(grid.periodic[dimension]);
    corner[dimension] = 0;
  }
  split_with_topology(communicator_of(comm), grid.rank_at(corner), newcomm,
                      [&](int rank) { return Topology::of(part, rank); });
}

void cartdim_get(MPI_Comm comm, int* ndims) {
  at(ndims, "ndims") = static_cast<int>(shape_of<Cartesian>(comm).extents.size());
}

void cart_coords(MPI_Comm comm, int rank, int maxdims, int* coords) {
  const auto& grid = shape_of<Cartesian>(comm);
  check_rank(rank, communicator_of(comm).size(), "rank");
  if (maxdims < std::ssize(grid.extents))
    fail(MPI_ERR_ARG, "maxdims is ", maxdims, ", but comm has ", grid.extents.size(), " dimensions");
  store(grid.coordinates_of(rank), coords, maxdims, "coords");
}

void cart_get(MPI_Comm comm, int maxdims, int* dims, int* periods, int* coords) {
  cart_coords(comm, communicator_of(comm).rank(), maxdims, coords);
  store(shape_of<Cartesian>(comm).extents, dims, maxdims, "dims");
  store(shape_of<Cartesian>(comm).periodic, periods, maxdims, "periods");
}

void cart_rank(MPI_Comm comm, const int* coords, int* rank) {
  const auto& grid = shape_of<Cartesian>(comm);
  const int found = grid.rank_at(array_at(coords, std::ssize(grid.extents), "coords"));
  if (found == MPI_PROC_NULL) fail(MPI_ERR_ARG, "coords lies outside a dimension that is not periodic");
  at(rank, "rank") = found;
}

void cart_shift(MPI_Comm comm, int direction, int disp, int* rank_source, int* rank_dest) {
  const auto& grid = shape_of<Cartesian>(comm);
  if (direction < 0 || direction >= std::ssize(grid.extents)) {
    fail(MPI_ERR_ARG, "direction is ", direction, ", but comm has ", grid.extents.size(), " dimensions");
  }
  at(rank_source, "rank_source") = grid.shifted(communicator_of(comm).rank(), direction, -long{disp});
  at(rank_dest, "rank_dest") = grid.shifted(communicator_of(comm).rank(), direction, disp);
}

void dims_create(int nnodes, int ndims, int* dims) {
  const std::span<int> extents = array_at(dims, ndims, "dims", MPI_ERR_DIMS);
  if (nnodes < 1) fail(MPI_ERR_ARG, "nnodes is ", nnodes, ", and must be at least 1");
  int rest = nnodes;
  for (const int extent : extents) {
    if (extent < 0 || (extent > 0 && rest % extent != 0))
      fail(MPI_ERR_DIMS, "dims holds ", extent, ", which does not divide ", nnodes);
    if (extent > 0) rest /= extent;
  }
  const auto free = static_cast<int>(std::ranges::count(extents, 0));
  if (free == 0 && rest != 1) fail(MPI_ERR_DIMS, "dims does not multiply to ", nnodes, ", and has no 0 to fill in");
  if (free == 0) return;
  const std::vector<int> factors = objects::balanced_factors(rest, free);
  auto next = factors.begin();
  for (int& extent : extents) {
    if (extent == 0) extent = *next++;
  }
}

// Graphs

Graph checked_graph(const Communicator& parent, int nnodes, const int* index, const int* edges) {
  if (nnodes > parent.size()) fail(MPI_ERR_ARG, "nnodes is ", nnodes, ", but comm has ", parent.size(), " ranks");
  Graph graph{.ends = vector_at(index, nnodes, "index"), .edges = {}};
  if (nnodes == 0) return graph;
  if (graph.ends.front() < 0 || !std::ranges::is_sorted(graph.ends))
    fail(MPI_ERR_ARG, "index must rise from 0 or more");
  graph.edges = vector_at(edges, graph.ends.back(), "edges");
  for (const int edge : graph.edges) check_rank(edge, nnodes, "an edge");
  return graph;
}

void graph_create(MPI_Comm comm, int nnodes, const int* index, const int* edges, int /*reorder*/,
                  MPI_Comm* comm_graph) {
  at(comm_graph, "comm_graph") = MPI_COMM_NULL;
  Communicator& parent = intracommunicator_of(comm);
  create_among_first(nnodes, parent, checked_graph(parent, nnodes, index, edges), comm_graph);
}

void graph_map(MPI_Comm comm, int nnodes, const int* index, const int* edges, int* newrank) {
  const Communicator& parent = intracommunicator_of(comm);
  checked_graph(parent, nnodes, index, edges);
  at(newrank, "newrank") = place_among_first(nnodes, parent);
}

void graphdims_get(MPI_Comm comm, int* nnodes, int* nedges) {
  at(nnodes, "nnodes") = static_cast<int>(shape_of<Graph>(comm).ends.size());
  at(nedges, "nedges") = static_cast<int>(shape_of<Graph>(comm).edges.size());
}

void graph_get(MPI_Comm comm, int maxindex, int maxedges, int* index, int* edges) {
  store(shape_of<Graph>(comm).ends, index, maxindex, "index");
  store(shape_of<Graph>(comm).edges, edges, maxedges, "edges");
}

std::span<const int> neighbours_of(MPI_Comm comm, int rank) {
  const auto& graph = shape_of<Graph>(comm);
  check_rank(rank, communicator_of(comm).size(), "rank");
  return graph.neighbours_of(rank);
}

void graph_neighbors_count(MPI_Comm comm, int rank, int* count) {
  at(count, "nneighbors") = static_cast<int>(neighbours_of(comm, rank).size());
}
void graph_neighbors(MPI_Comm comm, int rank, int room, int* neighbors) {
  store(neighbours_of(comm, rank), neighbors, room, "neighbors");
}

// Distributed graphs

std::vector<int> ranks_at(const int* ranks, int count, const Communicator& communicator, const char* name) {
  std::vector<int> list = vector_at(ranks, count, name);
  for (const int rank : list) check_rank(rank, communicator.size(), name);
  return list;
}

std::vector<int> weights_at(const int* weights, int count) {
  if (weights == MPI_UNWEIGHTED) return std::vector<int>(count, 1);
  std::vector<int> list = vector_at(weights == MPI_WEIGHTS_EMPTY ? nullptr : weights, count, "weights");
  if (std::ranges::any_of(list, [](int weight) { return weight < 0; }))
    fail(MPI_ERR_ARG, "weights must not be negative");
  return list;
}

void dist_graph_create_adjacent(MPI_Comm comm, int indegree, const int* sources, const int* sourceweights,
                                int outdegree, const int* destinations, const int* destweights, MPI_Info info,
                                int /*reorder*/, MPI_Comm* newcomm) {
  at(newcomm, "newcomm") = MPI_COMM_NULL;
  Communicator& parent = intracommunicator_of(comm);
  hints_of(info);
  Topology topology{
      {}, ranks_at(sources, indegree, parent, "sources"), ranks_at(destinations, outdegree, parent, "destinations")};
  topology.shape = DistributedGraph{sourceweights != MPI_UNWEIGHTED, weights_at(sourceweights, indegree),
                                    weights_at(destweights, outdegree)};
  split_with_topology(parent, 0, newcomm, [&](int /*rank*/) { return topology; });
}

void dist_graph_create(MPI_Comm comm, int n, const int* sources, const int* degrees, const int* destinations,
                       const int* weights, MPI_Info info, int /*reorder*/, MPI_Comm* newcomm) {
  at(newcomm, "newcomm") = MPI_COMM_NULL;
  Communicator& parent = intracommunicator_of(comm);
  hints_of(info);
  const std::vector<int> starts = ranks_at(sources, n, parent, "sources");
  std::vector<runtime::Edge> edges;
  for (int node = 0; node < n; ++node) {
    const int degree = array_at(degrees, n, "degrees")[node];
    if (degree < 0) fail(MPI_ERR_ARG, "degrees holds ", degree, ", and must not be negative");
    edges.insert(edges.end(), degree, {.source = starts[node]});
  }
  const std::vector<int> ends = ranks_at(destinations, static_cast<int>(edges.size()), parent, "destinations");
  const std::vector<int> edge_weights = weights_at(weights, static_cast<int>(edges.size()));
  for (std::size_t edge = 0; edge < edges.size(); ++edge)
    edges[edge] = {edges[edge].source, ends[edge], edge_weights[edge]};

  const Topology topology = distribute_edges(process(), parent, edges, weights != MPI_UNWEIGHTED);
  split_with_topology(parent, 0, newcomm, [&](int /*rank*/) { return Topology(topology); });
}

void dist_graph_neighbors_count(MPI_Comm comm, int* indegree, int* outdegree, int* weighted) {
  const auto& graph = shape_of<DistributedGraph>(comm);
  at(indegree, "indegree") = static_cast<int>(graph.source_weights.size());
  at(outdegree, "outdegree") = static_cast<int>(graph.destination_weights.size());
  at(weighted, "weighted") = graph.is_weighted;
}

void dist_graph_neighbors(MPI_Comm comm, int maxindegree, int* sources, int* sourceweights, int maxoutdegree,
                          int* destinations, int* destweights) {
  const auto& graph = shape_of<DistributedGraph>(comm);
  const Topology& topology = *communicator_of(comm).topology;
  store(topology.sources, sources, maxindegree, "sources");
  store(topology.destinations, destinations, maxoutdegree, "destinations");
  const auto is_wanted = [&](const int* weights) {
    return graph.is_weighted && weights != MPI_UNWEIGHTED && weights != MPI_WEIGHTS_EMPTY;
  };
  if (is_wanted(sourceweights)) store(graph.source_weights, sourceweights, maxindegree, "sourceweights");
  if (is_wanted(destweights)) store(graph.destination_weights, destweights, maxoutdegree, "destweights");
}

void topo_test(MPI_Comm comm, int* status) {
  constexpr std::array kinds{MPI_CART, MPI_GRAPH, MPI_DIST_GRAPH};
  const auto& topology = communicator_of(comm).topology;
  at(status, "status") = topology ? kinds[topology->shape.index()] : MPI_UNDEFINED;
}

}  // namespace

VERBATIM_EXPORT(Cart_create, 6, cart_create)
VERBATIM_EXPORT(Cart_map, 5, cart_map)
VERBATIM_EXPORT(Cart_sub, 3, cart_sub)
VERBATIM_EXPORT(Cartdim_get, 2, cartdim_get)
VERBATIM_EXPORT(Cart_coords, 4, cart_coords)
VERBATIM_EXPORT(Cart_get, 5, cart_get)
VERBATIM_EXPORT(Cart_rank, 3, cart_rank)
VERBATIM_EXPORT(Cart_shift, 5, cart_shift)
VERBATIM_EXPORT_ANY_TIME(Dims_create, 3, dims_create)
VERBATIM_EXPORT(Graph_create, 6, graph_create)
VERBATIM_EXPORT(Graph_map, 5, graph_map)
VERBATIM_EXPORT(Graphdims_get, 3, graphdims_get)
VERBATIM_EXPORT(Graph_get, 5, graph_get)
VERBATIM_EXPORT(Graph_neighbors_count, 3, graph_neighbors_count)
VERBATIM_EXPORT(Graph_neighbors, 4, graph_neighbors)
VERBATIM_EXPORT(Dist_graph_create, 9, dist_graph_create)
VERBATIM_EXPORT(Dist_graph_create_adjacent, 10, dist_graph_create_adjacent)
VERBATIM_EXPORT(Dist_graph_neighbors_count, 4, dist_graph_neighbors_count)
VERBATIM_EXPORT(Dist_graph_neighbors, 7, dist_graph_neighbors)
VERBATIM_EXPORT(Topo_test, 2, topo_test)

}  // namespace verbatim::api
