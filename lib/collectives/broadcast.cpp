#include <algorithm>

#include "lib/collectives/algorithms.hpp"
#include "lib/collectives/tree.hpp"

namespace verbatim::collectives {
namespace {

/// Sends each child the part of the buffer that `part_for(position, span)` gives for its subtree.
template <class PartFor>
void pass_down(Schedule& schedule, const Team& team, const BinomialTree& tree, PartFor part_for) {
  if (!tree.is_root()) {
    schedule.receive(team, tree.parent(), part_for(tree.position(), tree.span()));
    schedule.wait();
  }
  tree.children_falling(
      [&](int child) { schedule.send(team, tree.rank_at(child), part_for(child, tree.span_of(child))); });
}

/// Scatters the buffer and passes the pieces round a ring, so that no rank sends more than twice its size.
void scatter_then_ring(Schedule& schedule, const Team& team, const BinomialTree& tree, const Buffer& buffer) {
  const int size = team.size();
  const std::size_t piece = (buffer.size() + size - 1) / size;
  const auto pieces = [&](int first, int count) {
    const std::size_t start = std::min(buffer.size(), first * piece);
    return buffer.slice(start, std::min(buffer.size() - start, count * piece));
  };
  pass_down(schedule, team, tree, pieces);

  const int position = tree.position();
  const int next = (position + 1) % size;
  // A rank already has its subtree's pieces. The root has them all, so its buffer is never written.
  const auto lacks = [&](int at, int index) { return index < at || index >= at + tree.span_of(at); };
  for (int step = 0; step < size - 1; ++step) {
    const int outgoing = (position - step + size) % size;
    const int incoming = (outgoing - 1 + size) % size;
    if (lacks(position, incoming)) schedule.receive(team, tree.rank_at(position - 1), pieces(incoming, 1));
    if (lacks(next, outgoing)) schedule.send(team, tree.rank_at(next), pieces(outgoing, 1));
    schedule.wait();
  }
}

}  // namespace

void broadcast(Schedule& schedule, const Team& team, const Buffer& buffer, int root) {
  if (buffer.size() == 0) return;
  const BinomialTree tree(team, root);
  constexpr std::size_t least_piece = 32 << 10;
  if (team.size() > 4 && buffer.size() / team.size() >= least_piece) {
    scatter_then_ring(schedule, team, tree, buffer);
  } else {
    pass_down(schedule, team, tree, [&](int /*position*/, int /*span*/) { return buffer; });
  }
}

}  // namespace verbatim::collectives
