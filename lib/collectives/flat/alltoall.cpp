#include <algorithm>
#include <array>

#include "lib/collectives/flat/algorithms.hpp"

namespace verbatim::collectives::flat {
namespace {

void exchange_all(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming) {
  constexpr int batch = 16;
  const int size = team.size();
  // Step k sends to the rank k ahead and receives from the rank k behind, so no rank is everyone's target at once.
  // A place in these is first written on its first lap, since clearing them would take longer than a small Alltoall.
  std::array<Schedule::Ticket, batch> sends;
  std::array<Schedule::Ticket, 2 * batch> receives;
  const auto take_place = [&](auto& tickets, int step) -> Schedule::Ticket& {
    Schedule::Ticket& ticket = tickets[step % tickets.size()];
    if (step > std::ssize(tickets)) schedule.wait_for(ticket);
    return ticket = Schedule::no_ticket;
  };
  const auto post_receive = [&](int step) {
    Schedule::Ticket& ticket = take_place(receives, step);
    const int source = team.rank - step + (step > team.rank ? size : 0);
    if (incoming[source].size() > 0) ticket = schedule.receive(team, source, incoming[source]);
  };
  const auto post_send = [&](int step) {
    Schedule::Ticket& ticket = take_place(sends, step);
    const int target = team.rank + step - (team.rank + step >= size ? size : 0);
    if (outgoing[target].size() > 0) ticket = schedule.send(team, target, outgoing[target]);
  };
  // Receives run a batch ahead of sends, so that senders find adverts and write straight into place.
  constexpr std::size_t largest_small_block = 256;
  const bool is_small = incoming.is_regular() && incoming[0].size() <= largest_small_block;
  const int lead = is_small ? 0 : batch;
  for (int step = 1; step < std::min(size, lead + 1); ++step) post_receive(step);
  for (int step = 1; step < size; ++step) {
    post_send(step);
    if (step + lead < size) post_receive(step + lead);
  }
  schedule.copy(outgoing[team.rank], incoming[team.rank]);
}

/// Pairs of ranks swap their blocks a segment at a time, so the extra memory is one segment.
void swap_in_place(Schedule& schedule, const Team& team, const Blocks& blocks) {
  constexpr std::size_t segment = 512 << 10;
  const int size = team.size();
  std::size_t largest = 0;
  for (int rank = 0; rank < size; ++rank) largest = std::max(largest, blocks[rank].size());
  const Buffer spare = schedule.scratch(std::min(largest, segment));

  for (int round = 0; round < size; ++round) {
    const int partner = (round - team.rank + size) % size;
    const Buffer block = blocks[partner];
    for (std::size_t at = 0; at < block.size() && partner != team.rank; at += segment) {
      const Buffer part = block.slice(at, std::min(segment, block.size() - at));
      schedule.copy(part, spare.slice(0, part.size()));
      schedule.exchange(team, partner, spare.slice(0, part.size()), partner, part);
    }
  }
}

}  // namespace

void alltoall_directly(Schedule& schedule, const Team& team, const std::optional<Blocks>& outgoing,
                       const Blocks& incoming) {
  outgoing ? exchange_all(schedule, team, *outgoing, incoming) : swap_in_place(schedule, team, incoming);
}

}  // namespace verbatim::collectives::flat
