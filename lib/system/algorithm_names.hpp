// The names of the collectives' algorithms, which a setting can force.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

namespace verbatim::system {

enum class Collective { barrier, bcast, gather, scatter, allgather, alltoall, reduce, allreduce, reduce_scatter };
inline constexpr std::array<std::string_view, 9> collective_names{
    "barrier", "bcast", "gather", "scatter", "allgather", "alltoall", "reduce", "allreduce", "reduce_scatter"};

enum class Algorithm {
  aggregated,
  // By messages
  binary,
  binomial,
  bruck,
  chain,
  direct,
  dissemination,
  doubling,
  halving,
  ring,
  // Through a host's shared memory
  shared,
  shared_tree,
  shared_slices,
  shared_chain,
  shared_ring,
  // Within hosts and between them
  by_host,
  by_host_rounds,
};
inline constexpr std::array<std::string_view, 17> algorithm_names{
    "aggregated",    "binary",       "binomial",    "bruck",   "chain",         "direct",
    "dissemination", "doubling",     "halving",     "ring",    "shared",        "shared-tree",
    "shared-slices", "shared-chain", "shared-ring", "by-host", "by-host-rounds"};

inline std::string_view name_of(Collective collective) {
  return collective_names[static_cast<std::size_t>(collective)];
}
inline std::string_view name_of(Algorithm algorithm) { return algorithm_names[static_cast<std::size_t>(algorithm)]; }

inline std::vector<Algorithm> algorithms_of(Collective collective) {
  using enum Algorithm;
  switch (collective) {
    case Collective::barrier: return {dissemination, shared, by_host};
    case Collective::bcast: return {binomial, binary, chain, shared, by_host};
    case Collective::gather:
    case Collective::scatter: return {binomial, direct};
    case Collective::allgather: return {bruck, ring, shared, by_host, by_host_rounds};
    case Collective::alltoall: return {bruck, direct, shared, by_host, by_host_rounds};
    case Collective::reduce: return {binomial, chain, halving, shared_tree, shared_slices, shared_chain, by_host};
    case Collective::allreduce:
      return {aggregated, doubling, halving, shared_tree, shared_slices, shared_chain, by_host};
    case Collective::reduce_scatter: return {binomial, direct, ring, shared_slices, shared_ring, by_host};
  }
  return {};
}

/// By collective.
using ForcedAlgorithms = std::array<std::optional<Algorithm>, collective_names.size()>;

}  // namespace verbatim::system
