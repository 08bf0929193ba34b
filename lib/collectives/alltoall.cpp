#include "lib/collectives/alltoall.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace verbatim::collectives {
namespace {

/// Below this, a block costs less to copy a few more times than to send by itself.
constexpr std::size_t largest_small_block = 256;

bool pays_to_aggregate(std::span<const int> hosts, std::size_t block) {
  std::unordered_map<int, std::size_t> ranks_on;
  std::size_t fullest = 0;
  for (const int host : hosts) fullest = std::max(fullest, ++ranks_on[host]);
  // The gathering rank copies its whole host's data several times, alone.
  constexpr std::size_t most_gathered = 256 << 10;
  return ranks_on.size() > 1 && hosts.size() >= 2 * ranks_on.size() && fullest * hosts.size() * block <= most_gathered;
}

/// Returns false, having scheduled nothing, unless the blocks are small and combining them saves messages.
bool try_combining(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming,
                   std::span<const int> hosts) {
  if (!incoming.is_regular()) return false;
  const std::size_t block = incoming[0].size();
  if (block == 0 || block > largest_small_block || outgoing[0].size() != block) return false;
  if (!hosts.empty() && pays_to_aggregate(hosts, block)) {
    alltoall_by_host(schedule, team, outgoing, incoming, hosts);
    return true;
  }
  // A round costs a latency, which is about as much as starting a dozen small messages.
  constexpr int most_ranks_sent_to_directly = 16;
  if (team.size() <= most_ranks_sent_to_directly) return false;
  alltoall_logarithmically(schedule, team, outgoing, incoming);
  return true;
}

}  // namespace

void alltoall_directly(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming) {
  constexpr int window = 16;
  const int size = team.size();
  // Step k sends to the rank k ahead and receives from the rank k behind, so no rank is everyone's target at once.
  // A place in these is first written on its first lap, since clearing them would take longer than a small Alltoall.
  std::array<Schedule::Ticket, window> sends;
  std::array<Schedule::Ticket, 2 * window> receives;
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
  // Receives run a window ahead of sends, so that senders find adverts and write straight into place.
  const bool is_small = incoming.is_regular() && incoming[0].size() <= largest_small_block;
  const int lead = is_small ? 0 : window;
  for (int step = 1; step < std::min(size, lead + 1); ++step) post_receive(step);
  for (int step = 1; step < size; ++step) {
    post_send(step);
    if (step + lead < size) post_receive(step + lead);
  }
  schedule.copy(outgoing[team.rank], incoming[team.rank]);
}

void alltoall(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming,
              std::span<const int> hosts) {
  if (!try_combining(schedule, team, outgoing, incoming, hosts)) alltoall_directly(schedule, team, outgoing, incoming);
}

/// Pairs of ranks swap their blocks a segment at a time, so the extra memory is one segment.
void alltoall_in_place(Schedule& schedule, const Team& team, const Blocks& blocks, std::span<const int> hosts) {
  if (try_combining(schedule, team, blocks, blocks, hosts)) return;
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

}  // namespace verbatim::collectives
