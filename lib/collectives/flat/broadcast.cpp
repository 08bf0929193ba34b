#include <algorithm>
#include <vector>

#include "lib/collectives/flat/algorithms.hpp"
#include "lib/collectives/flat/tree.hpp"

namespace verbatim::collectives::flat {

void broadcast_down_tree(Schedule& schedule, const Team& team, const Buffer& buffer, int root) {
  const BinomialTree tree(team, root);
  if (!tree.is_root()) schedule.wait_for(schedule.receive(team, tree.parent(), buffer));
  tree.children_falling([&](int child) { schedule.send(team, tree.rank_at(child), buffer); });
}

void broadcast_in_segments(Schedule& schedule, const Team& team, const Buffer& buffer, int root, int children) {
  constexpr std::size_t in_flight = 4;
  const std::size_t segment = team.has_devices ? 4 << 20 : 64 << 10;
  const BinomialTree positions(team, root);
  const int own = positions.position();
  const std::size_t segments = std::max<std::size_t>((buffer.size() + segment - 1) / segment, 1);
  const auto piece = [&](std::size_t index) { return piece_of(buffer, index * segment, segment); };
  // Receives run ahead, so that the parent finds their adverts and writes straight into place.
  std::vector<Schedule::Ticket> receives, sends;
  for (std::size_t index = 0; index < segments; ++index) {
    while (own > 0 && receives.size() < std::min(index + in_flight, segments)) {
      receives.push_back(schedule.receive(team, positions.rank_at((own - 1) / children), piece(receives.size())));
    }
    if (own > 0) schedule.wait_for(receives[index]);
    for (int child = own * children + 1; child <= (own + 1) * children && child < team.size(); ++child) {
      if (sends.size() >= in_flight) schedule.wait_for(sends[sends.size() - in_flight]);
      sends.push_back(schedule.send(team, positions.rank_at(child), piece(index)));
    }
  }
}

}  // namespace verbatim::collectives::flat
