#include "lib/collectives/algorithms.hpp"

#include "lib/collectives/aggregated/allreduce.hpp"
#include "lib/collectives/devices.hpp"
#include "lib/collectives/flat/algorithms.hpp"
#include "lib/collectives/hierarchy/algorithms.hpp"
#include "lib/collectives/host/algorithms.hpp"
#include "lib/collectives/selection.hpp"

namespace verbatim::collectives {
namespace {

constexpr auto always = [](Algorithm /*algorithm*/) { return true; };

Algorithm select_rooted(Collective collective, const Team& team, const Blocks& all, std::size_t block) {
  return select(collective, team, block * team.size(),
                [&](Algorithm algorithm) { return algorithm == Algorithm::direct || (all.is_regular() && block > 0); });
}

Algorithm select_reduction(Collective collective, const Schedule& schedule, const Team& team, std::size_t count,
                           int root) {
  const std::size_t element_size = schedule.reduction().type().size;
  const bool commutes = schedule.reduction().is_commutative();
  return select(collective, team, count * element_size, [&](Algorithm algorithm) {
    switch (algorithm) {
      case Algorithm::aggregated: return team.aggregator && aggregated::is_legal(schedule, team);
      case Algorithm::direct:
      case Algorithm::ring: return commutes;
      case Algorithm::chain: return commutes || root <= 0;
      case Algorithm::shared_chain: return (commutes || root <= 0) && element_size <= host::largest_piece;
      case Algorithm::halving: return count >= static_cast<std::size_t>(team.size());
      case Algorithm::shared_tree: return count * element_size <= host::largest_post / team.size();
      case Algorithm::shared_slices: return element_size <= host::largest_post / team.size();
      case Algorithm::shared_ring: return commutes && element_size <= host::largest_piece;
      case Algorithm::by_host: return commutes || team.hierarchy->hosts.keeps_rank_order();
      default: return true;
    }
  });
}

}  // namespace

void barrier(Schedule& schedule, const Team& team) {
  switch (select(Collective::barrier, team, 0, always)) {
    case Algorithm::shared: return host::barrier(schedule, team);
    case Algorithm::by_host: return by_host::barrier(schedule, team);
    default: return flat::barrier(schedule, team);
  }
}

void broadcast(Schedule& schedule, const Team& team, const Buffer& buffer, int root) {
  // Two ranks send it whole in any case.
  if (needs_vote(team, buffer.size()) && team.size() > 2) [[unlikely]] {
    return write_after_vote(schedule, team, buffer.is_on_device(),
                            [=](Schedule& steps, const Team& ranks) { broadcast(steps, ranks, buffer, root); });
  }
  switch (select(Collective::bcast, team, buffer.size(), always)) {
    case Algorithm::shared: return host::broadcast(schedule, team, buffer, root);
    case Algorithm::by_host: return by_host::broadcast(schedule, team, buffer, root);
    case Algorithm::chain: return flat::broadcast_in_segments(schedule, team, buffer, root, /*children=*/1);
    case Algorithm::binary: return flat::broadcast_in_segments(schedule, team, buffer, root, /*children=*/2);
    default: return flat::broadcast_down_tree(schedule, team, buffer, root);
  }
}

void gather(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all, int root) {
  const Buffer block = team.rank == root ? all[root] : *own;
  const bool is_direct = select_rooted(Collective::gather, team, all, block.size()) == Algorithm::direct;
  (is_direct ? flat::gather_directly : flat::gather_up_tree)(schedule, team, block, all, root);
  if (team.rank == root && own) schedule.copy(*own, block);
}

void scatter(Schedule& schedule, const Team& team, const Blocks& all, const std::optional<Buffer>& own, int root) {
  const Buffer block = team.rank == root ? all[root] : *own;
  const bool is_direct = select_rooted(Collective::scatter, team, all, block.size()) == Algorithm::direct;
  (is_direct ? flat::scatter_directly : flat::scatter_down_tree)(schedule, team, all, block, root);
  if (team.rank == root && own) schedule.copy(block, *own);
}

void allgather(Schedule& schedule, const Team& team, const std::optional<Buffer>& own, const Blocks& all) {
  const std::size_t total = all.total(team.size());
  if (needs_vote(team, total) && team.size() > 2) [[unlikely]] {
    return write_after_vote(schedule, team, all.is_on_device(),
                            [=](Schedule& steps, const Team& ranks) { allgather(steps, ranks, own, all); });
  }
  switch (select(Collective::allgather, team, total, always)) {
    case Algorithm::shared: return host::allgather(schedule, team, own, all);
    case Algorithm::by_host: return by_host::allgather(schedule, team, own, all);
    case Algorithm::by_host_rounds: return by_host::allgather_in_rounds(schedule, team, own, all);
    case Algorithm::bruck: return flat::allgather_by_doubling(schedule, team, own, all);
    default: return flat::allgather_round_ring(schedule, team, own, all);
  }
}

void alltoall(Schedule& schedule, const Team& team, const std::optional<Blocks>& outgoing, const Blocks& incoming) {
  const Blocks& source = outgoing ? *outgoing : incoming;
  const std::size_t block = incoming[0].size();
  if (needs_vote(team, block * team.size()) && incoming.is_regular() && team.size() > 2) [[unlikely]] {
    return write_after_vote(schedule, team, source.is_on_device() || incoming.is_on_device(),
                            [=](Schedule& steps, const Team& ranks) { alltoall(steps, ranks, outgoing, incoming); });
  }
  const auto is_legal = [&](Algorithm algorithm) {
    if (algorithm == Algorithm::direct) return true;
    return incoming.is_regular() && block > 0 && (algorithm == Algorithm::shared || source[0].size() == block);
  };
  switch (select(Collective::alltoall, team, block * team.size(), is_legal)) {
    case Algorithm::shared: return host::alltoall(schedule, team, outgoing, incoming);
    case Algorithm::by_host: return by_host::alltoall(schedule, team, source, incoming);
    case Algorithm::by_host_rounds: return by_host::alltoall_in_rounds(schedule, team, source, incoming);
    case Algorithm::bruck: return flat::alltoall_logarithmically(schedule, team, source, incoming);
    default: return flat::alltoall_directly(schedule, team, outgoing, incoming);
  }
}

void reduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count, int root) {
  const std::size_t element_size = schedule.reduction().type().size;
  if (count * element_size == 0) return;
  if (needs_vote(team, count * element_size)) [[unlikely]] {
    return write_after_vote(schedule, team, schedule.has_device_operand(), [=](Schedule& steps, const Team& ranks) {
      reduce(steps, ranks, input, output, count, root);
    });
  }
  const auto call = [&] { return Reducing{input, output, Runs(count, element_size, team.size()), root}; };
  switch (const Algorithm algorithm = select_reduction(Collective::reduce, schedule, team, count, root)) {
    case Algorithm::binomial: return flat::reduce_up_tree(schedule, team, input, output, count, root);
    case Algorithm::chain: return flat::reduce_along_chain(schedule, team, input, output, count, root);
    case Algorithm::halving: return flat::reduce_by_halving(schedule, team, input, output, count, root);
    case Algorithm::by_host: return by_host::reduce(schedule, team, input, output, count, root);
    default: return host::reduce(schedule, team, algorithm, call());
  }
}

void allreduce(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count) {
  const std::size_t element_size = schedule.reduction().type().size;
  if (count * element_size == 0) return;
  if (team.size() == 1) return reduce(schedule, team, input, output, count, 0);
  if (needs_vote(team, count * element_size)) [[unlikely]] {
    return write_after_vote(schedule, team, schedule.has_device_operand(),
                            [=](Schedule& steps, const Team& ranks) { allreduce(steps, ranks, input, output, count); });
  }
  const auto call = [&](int root) { return Reducing{input, output, Runs(count, element_size, team.size()), root}; };
  switch (const Algorithm algorithm = select_reduction(Collective::allreduce, schedule, team, count, to_all)) {
    case Algorithm::aggregated: return aggregated::allreduce(schedule, team, input, output, count);
    case Algorithm::doubling: return flat::allreduce_by_doubling(schedule, team, input, output, count);
    case Algorithm::halving: return flat::allreduce_by_halving(schedule, team, input, output, count);
    case Algorithm::shared_chain:
      host::reduce(schedule, team, algorithm, call(0));
      return host::broadcast(schedule, team, schedule.elements(output, 0, count), 0);
    case Algorithm::by_host: return by_host::allreduce(schedule, team, input, output, count);
    default: return host::reduce(schedule, team, algorithm, call(to_all));
  }
}

void reduce_scatter(Schedule& schedule, const Team& team, const void* input, void* output,
                    std::span<const std::size_t> counts) {
  Reducing call{input, output, Runs(counts), to_owners};
  if (call.runs.count() * schedule.reduction().type().size == 0) return;
  if (team.size() == 1) return reduce(schedule, team, input, output, counts[0], 0);
  if (needs_vote(team, call.runs.count() * schedule.reduction().type().size)) [[unlikely]] {
    return write_after_vote(schedule, team, schedule.has_device_operand(),
                            [=, kept = std::vector(counts.begin(), counts.end())](Schedule& steps, const Team& ranks) {
                              reduce_scatter(steps, ranks, input, output, kept);
                            });
  }
  switch (const Algorithm algorithm =
              select_reduction(Collective::reduce_scatter, schedule, team, call.runs.count(), to_owners)) {
    case Algorithm::binomial: return flat::reduce_up_hypercube(schedule, team, call);
    case Algorithm::direct: return flat::reduce_scatter_directly(schedule, team, call);
    case Algorithm::ring: return flat::reduce_scatter_round_ring(schedule, team, call);
    case Algorithm::by_host: return by_host::reduce_scatter(schedule, team, call);
    default: return host::reduce(schedule, team, algorithm, std::move(call));
  }
}

}  // namespace verbatim::collectives
