// The rules for one host come from `bench/compare --host`. The others are modelled, with `verbatim-model`.
#include "lib/collectives/selection.hpp"

#include <array>

namespace verbatim::collectives {
namespace {

using enum Algorithm;
constexpr Scope on_host = Scope::host, on_hosts = Scope::hosts, anywhere = Scope::anywhere;
constexpr int any_ranks = INT_MAX;
constexpr std::size_t any_size = SIZE_MAX, KiB = 1 << 10, MiB = 1 << 20;

// clang-format off
// where, algorithm, and the most ranks, bytes, and bytes for each rank
constexpr Rule barrier_rules[]{
    {on_host, dissemination, 2},
    {on_host, shared},
    {on_hosts, by_host},
    {anywhere, dissemination},
};

constexpr Rule bcast_rules[]{
    {on_host, binomial, 2},
    {on_host, shared},
    {on_hosts, by_host},
    {anywhere, binomial, 2},
    {anywhere, binomial, any_ranks, 128 * KiB},
    {anywhere, binary, any_ranks, any_size, 128 * KiB},
    {anywhere, chain},
};

constexpr Rule gather_and_scatter_rules[]{
    {on_host, direct, 6},
    {on_host, binomial, any_ranks, any_size, KiB},
    {anywhere, direct, 64},
    {anywhere, binomial, any_ranks, any_size, KiB},
    {anywhere, direct},
};

constexpr Rule allgather_rules[]{
    {on_host, ring, 2},
    {on_host, shared},
    {on_hosts, by_host, any_ranks, 4 * MiB},
    {on_hosts, by_host_rounds},
    {anywhere, ring, 3},
    {anywhere, bruck, any_ranks, 4 * MiB, 64 * KiB},
    {anywhere, ring},
};

constexpr Rule alltoall_rules[]{
    {on_host, direct, 2},
    {on_host, shared},
    {on_hosts, by_host, any_ranks, any_size, 32},
    {on_hosts, by_host_rounds, any_ranks, any_size, 2 * KiB},
    {on_hosts, direct, 256},
    {on_hosts, by_host_rounds},
    {anywhere, direct, 32},
    {anywhere, bruck, any_ranks, any_size, 256},
    {anywhere, direct},
};

constexpr Rule reduce_rules[]{
    {on_host, binomial, 2},
    {on_host, shared_tree, any_ranks, 8 * KiB},
    {on_host, shared_slices, any_ranks, 128 * KiB},
    {on_host, shared_chain},
    {on_hosts, by_host},
    {anywhere, binomial, 3},
    {anywhere, binomial, any_ranks, 32 * KiB},
    {anywhere, halving},
    {anywhere, binomial},
};

constexpr Rule allreduce_rules[]{
    {.scope = anywhere, .algorithm = Algorithm::aggregated, .least_bytes = 256 * KiB},
    {on_host, doubling, 2, 31 * KiB},
    {on_host, halving, 2},
    {on_host, shared_tree, any_ranks, KiB},
    {on_host, shared_slices, any_ranks, 128 * KiB},
    {on_host, shared_chain},
    {on_hosts, by_host},
    {anywhere, doubling, 3, 31 * KiB},
    {anywhere, doubling, any_ranks, 8 * KiB},
    {anywhere, halving},
    {anywhere, doubling},
};

constexpr Rule reduce_scatter_rules[]{
    {on_host, direct, 2},
    {on_host, shared_slices, any_ranks, 128 * KiB},
    {on_host, shared_ring},
    {on_hosts, by_host},
    {anywhere, direct, 8},
    {anywhere, binomial, any_ranks, any_size, 512},
    {anywhere, ring},
    {anywhere, binomial},
};
// clang-format on

}  // namespace

std::span<const Rule> rules_for(Collective collective) {
  static constexpr std::array<std::span<const Rule>, system::collective_names.size()> table{
      barrier_rules,  bcast_rules,  gather_and_scatter_rules, gather_and_scatter_rules, allgather_rules,
      alltoall_rules, reduce_rules, allreduce_rules,          reduce_scatter_rules};
  return table[static_cast<std::size_t>(collective)];
}

}  // namespace verbatim::collectives
