#include "lib/collectives/between_groups.hpp"

#include "lib/collectives/flat/algorithms.hpp"

namespace verbatim::collectives {
namespace {

/// The reduction of this side's input, which only rank 0 gets.
Buffer reduce_within_side(Schedule& schedule, const Sides& sides, const void* input, std::size_t count) {
  void* sum = sides.local.rank == 0 ? schedule.scratch_elements(count) : nullptr;
  reduce(schedule, sides.local, input, sum, count, 0);
  return schedule.elements(sum, 0, count);
}

}  // namespace

void swap_and_broadcast(Schedule& schedule, const Sides& sides, const Buffer& outgoing, const Buffer& incoming) {
  schedule.wait();
  if (sides.local.rank == 0) schedule.exchange(sides.remote, 0, outgoing, 0, incoming);
  broadcast(schedule, sides.local, incoming, 0);
}

void barrier(Schedule& schedule, const Sides& sides) {
  barrier(schedule, sides.local);
  if (sides.local.rank == 0) schedule.exchange(sides.remote, 0, {}, 0, {});
  barrier(schedule, sides.local);
}

void broadcast(Schedule& schedule, const Sides& sides, const Buffer& buffer, int root) {
  if (root == MPI_ROOT) schedule.send(sides.remote, 0, buffer);
  if (root < 0) return;
  if (sides.local.rank == 0) schedule.wait_for(schedule.receive(sides.remote, root, buffer));
  broadcast(schedule, sides.local, buffer, 0);
}

void gather(Schedule& schedule, const Sides& sides, const std::optional<Buffer>& own, const Blocks& all, int root) {
  if (root >= 0) schedule.send(sides.remote, root, *own);
  for (int rank = 0; root == MPI_ROOT && rank < sides.remote.size(); ++rank)
    schedule.receive(sides.remote, rank, all[rank]);
}

void scatter(Schedule& schedule, const Sides& sides, const Blocks& all, const std::optional<Buffer>& own, int root) {
  if (root >= 0) schedule.receive(sides.remote, root, *own);
  for (int rank = 0; root == MPI_ROOT && rank < sides.remote.size(); ++rank)
    schedule.send(sides.remote, rank, all[rank]);
}

void alltoall(Schedule& schedule, const Sides& sides, const Blocks& outgoing, const Blocks& incoming) {
  const int size = sides.remote.size();
  for (int rank = 0; rank < size; ++rank) {
    if (incoming[rank].size() > 0) schedule.receive(sides.remote, rank, incoming[rank]);
  }
  for (int step = 0; step < size; ++step) {
    const int rank = (sides.local.rank + step) % size;
    if (outgoing[rank].size() > 0) schedule.send(sides.remote, rank, outgoing[rank]);
  }
}

void reduce(Schedule& schedule, const Sides& sides, const void* input, void* output, std::size_t count, int root) {
  if (root == MPI_ROOT) schedule.receive(sides.remote, 0, schedule.elements(output, 0, count));
  if (root < 0) return;
  const Buffer sum = reduce_within_side(schedule, sides, input, count);
  if (sides.local.rank == 0) schedule.send(sides.remote, root, sum);
}

void allreduce(Schedule& schedule, const Sides& sides, const void* input, void* output, std::size_t count) {
  swap_and_broadcast(schedule, sides, reduce_within_side(schedule, sides, input, count),
                     schedule.elements(output, 0, count));
}

void reduce_scatter(Schedule& schedule, const Sides& sides, const void* input, void* output,
                    std::span<const std::size_t> counts) {
  const Runs runs(counts);
  const std::size_t total = runs.count();
  const Buffer sum = reduce_within_side(schedule, sides, input, total);
  void* theirs = sides.local.rank == 0 ? schedule.scratch_elements(total) : nullptr;
  if (sides.local.rank == 0) schedule.exchange(sides.remote, 0, sum, 0, schedule.elements(theirs, 0, total));
  scatter(schedule, sides.local, flat::blocks_of(schedule, theirs, runs, sides.local.size()),
          schedule.elements(output, 0, counts[sides.local.rank]), 0);
}

}  // namespace verbatim::collectives
