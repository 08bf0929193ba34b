#include <algorithm>
#include <array>
#include <vector>

#include "lib/collectives/flat/algorithms.hpp"
#include "lib/collectives/flat/tree.hpp"

namespace verbatim::collectives::flat {
namespace {

/// A rank's place in a tree.
struct Node {
  int top;
  int parent;
  bool has_children;
  std::size_t segment_bytes = 256 << 10;
};

/// A segment at a time: the levels work at once, and scratch memory stays in the cache.
void reduce_up(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count, int root,
               Node node, auto for_each_child) {
  const bool sums_into_output = team.rank == node.top && node.top == root;
  const std::size_t segment =
      std::min(elements_in_piece(team.segment_bytes(node.segment_bytes), schedule.reduction().type().size), count);
  void* incoming = node.has_children ? schedule.scratch_elements(segment) : nullptr;
  void* spare = node.has_children && !sums_into_output ? schedule.scratch_elements(segment) : nullptr;

  for (std::size_t first = 0; first < count; first += segment) {
    const std::size_t length = std::min(segment, count - first);
    const void* so_far = schedule.element(input, first);
    void* sum = sums_into_output ? schedule.element(output, first) : spare;
    for_each_child([&](int child) {
      const Schedule::Ticket arrival = schedule.receive(team, child, schedule.elements(incoming, 0, length));
      schedule.wait_for(arrival);
      schedule.combine(so_far, incoming, sum, length, arrival);
      so_far = sum;
    });
    const Buffer partial = schedule.elements(so_far, 0, length);
    if (!sums_into_output) {
      schedule.wait_for(schedule.send(team, team.rank == node.top ? root : node.parent, partial));
      if (team.rank == root) schedule.receive(team, node.top, schedule.elements(output, first, length));
    } else if (so_far != sum) {
      schedule.copy(partial, schedule.elements(sum, 0, length));
    }
  }
}

}  // namespace

Blocks blocks_of(const Schedule& schedule, const void* address, const Runs& runs, int ranks) {
  std::vector<Buffer> blocks(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    blocks[rank] = schedule.elements(address, runs[rank].first, runs[rank].count);
  return Blocks(std::move(blocks), runs.longest() * ranks == runs.count());
}

void reduce_up_tree(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count,
                    int root) {
  // Only a tree that starts at rank 0 has its subtrees in the order of the ranks.
  const int top = schedule.reduction().is_commutative() ? root : 0;
  const BinomialTree tree(team, top);
  reduce_up(schedule, team, input, output, count, root, {top, tree.parent(), tree.span() > 1},
            [&](auto visit) { tree.children_rising([&](int child) { visit(tree.rank_at(child)); }); });
}

void reduce_along_chain(Schedule& schedule, const Team& team, const void* input, void* output, std::size_t count,
                        int root) {
  const int next = (team.rank + 1) % team.size();
  const Node node{root, (team.rank + team.size() - 1) % team.size(), next != root, 32 << 10};
  reduce_up(schedule, team, input, output, count, root, node, [&](auto visit) {
    if (node.has_children) visit(next);
  });
}

void reduce_up_hypercube(Schedule& schedule, const Team& team, const Reducing& call) {
  const Hypercube cube(team.size());
  const int corner = cube.corner_of(team.rank);
  const bool is_second = team.rank != cube.first_at(corner);
  const Node node{0, cube.first_at(is_second ? corner : corner & (corner - 1)), !is_second};
  const auto for_each_child = [&](auto visit) {
    if (is_second) return;
    if (cube.is_paired(team.rank)) visit(team.rank + 1);
    for (int bit = 1; bit < cube.size && (corner & bit) == 0; bit *= 2) visit(cube.first_at(corner + bit));
  };
  const std::size_t count = call.runs.count();
  if (call.root != to_owners)
    return reduce_up(schedule, team, call.input, call.output, count, call.root, node, for_each_child);
  void* whole = team.rank == 0 ? schedule.scratch_elements(count) : nullptr;
  reduce_up(schedule, team, call.input, whole, count, 0, node, for_each_child);
  scatter(schedule, team, blocks_of(schedule, whole, call.runs, team.size()),
          schedule.elements(call.output, 0, call.runs[team.rank].count), 0);
}

void reduce_scatter_directly(Schedule& schedule, const Team& team, const Reducing& call) {
  const int size = team.size();
  const Run own = call.runs[team.rank];
  void* incoming = schedule.scratch_elements(own.count);
  // In place, the start of the buffer has yet to be sent.
  void* sum = call.input == call.output ? schedule.scratch_elements(own.count) : call.output;
  const void* so_far = schedule.element(call.input, own.first);
  for (int step = 1; step < size; ++step) {
    const int target = (team.rank + step) % size;
    const Run given = call.runs[target];
    const Schedule::Ticket arrival =
        schedule.exchange(team, target, schedule.elements(call.input, given.first, given.count),
                          (team.rank - step + size) % size, schedule.elements(incoming, 0, own.count));
    schedule.combine(incoming, so_far, sum, own.count, arrival);
    so_far = sum;
  }
  if (sum != call.output)
    schedule.copy(schedule.elements(sum, 0, own.count), schedule.elements(call.output, 0, own.count));
}

void reduce_scatter_round_ring(Schedule& schedule, const Team& team, const Reducing& call) {
  const int size = team.size();
  const auto behind = [&](int distance) { return (team.rank - distance + size) % size; };
  const auto in = [&](const void* array, Run run) { return schedule.elements(array, run.first, run.count); };
  const std::size_t most =
      std::min(elements_in_piece(team.segment_bytes(256 << 10), schedule.reduction().type().size), call.runs.longest());
  void* incoming = schedule.scratch_elements(most);
  // One sum is being sent while the next is made.
  const std::array sums{schedule.scratch_elements(most), schedule.scratch_elements(most)};

  for (std::size_t at = 0; at < call.runs.longest(); at += most) {
    Run run = call.runs[behind(1)].piece(at, most);
    Buffer partial = in(call.input, run);
    for (int step = 2; step <= size; ++step) {
      run = call.runs[behind(step)].piece(at, most);
      const Schedule::Ticket arrival =
          schedule.exchange(team, behind(size - 1), partial, behind(1), in(incoming, {0, run.count}));
      schedule.combine(incoming, schedule.element(call.input, run.first), sums[step % 2], run.count, arrival);
      partial = in(sums[step % 2], {0, run.count});
    }
    schedule.copy(partial, in(call.output, {at, run.count}));
  }
}

}  // namespace verbatim::collectives::flat
