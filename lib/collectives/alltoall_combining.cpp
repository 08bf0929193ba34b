// Alltoall of small blocks, which share messages.
#include <algorithm>
#include <cstring>
#include <memory>
#include <unordered_map>
#include <vector>

#include "lib/collectives/alltoall.hpp"

namespace verbatim::collectives {
namespace {

/// Packs or unpacks every rank's block. Place i of `packed` is for the rank `rank_at(i)`.
template <class RankAt>
void pack_blocks(Schedule& schedule, int size, const Blocks& blocks, const Buffer& packed, const RankAt& rank_at) {
  schedule.call([=, block = blocks[0].size()] {
    for (int at = 0; at < size; ++at) blocks[rank_at(at)].pack(0, {packed.data() + at * block, block});
  });
}

template <class RankAt>
void unpack_blocks(Schedule& schedule, int size, const Buffer& packed, const Blocks& blocks, const RankAt& rank_at) {
  schedule.call([=, block = blocks[0].size()] {
    for (int at = 0; at < size; ++at) blocks[rank_at(at)].unpack(0, {packed.data() + at * block, block});
  });
}

/// The ranks sorted by host, with the hosts in the order of their first ranks.
struct HostOrder {
  std::vector<int> ranks;
  std::vector<int> starts{0};  ///< Where each host begins in `ranks`, and then where the last ends.
  int own_host = 0;

  HostOrder(std::span<const int> hosts, int own_rank) {
    std::unordered_map<int, int> places;
    std::vector<std::vector<int>> members;
    for (int rank = 0; rank < std::ssize(hosts); ++rank) {
      const auto [place, is_new] = places.emplace(hosts[rank], members.size());
      if (is_new) members.emplace_back();
      members[place->second].push_back(rank);
    }
    own_host = places[hosts[own_rank]];
    for (const std::vector<int>& of_host : members) {
      ranks.insert(ranks.end(), of_host.begin(), of_host.end());
      starts.push_back(static_cast<int>(ranks.size()));
    }
  }
  int count() const { return static_cast<int>(starts.size()) - 1; }
};

void transpose(const std::byte* from, std::byte* to, std::size_t rows, std::size_t columns, std::size_t block) {
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t column = 0; column < columns; ++column) {
      std::memcpy(to + (column * rows + row) * block, from + (row * columns + column) * block, block);
    }
  }
}

/// `rows` holds a row of blocks from each rank of this host, and ends up holding a row for each.
void exchange_between_hosts(Schedule& schedule, const Team& team, const std::shared_ptr<const HostOrder>& order,
                            const Buffer& rows, std::size_t block) {
  const std::size_t locals = rows.size() / block / team.size();
  const Buffer outgoing = schedule.scratch(rows.size());
  const Buffer incoming = schedule.scratch(rows.size());
  std::vector<objects::Member> leaders;
  std::vector<Buffer> to_host, from_host;
  for (int host = 0; host < order->count(); ++host) {
    leaders.push_back(team.members[order->ranks[order->starts[host]]]);
    const std::size_t start = order->starts[host] * locals * block;
    const std::size_t size = order->starts[host + 1] * locals * block - start;
    to_host.push_back(outgoing.slice(start, size));
    from_host.push_back(incoming.slice(start, size));
  }

  // Sorted by destination, each host's part is one run, and within it so is each rank's.
  schedule.call([=, size = team.size()] { transpose(rows.data(), outgoing.data(), locals, size, block); });
  alltoall_directly(schedule, {leaders, order->own_host, team.own_context, team.space}, Blocks(to_host),
                    Blocks(from_host));
  schedule.wait();
  schedule.call([=, size = team.size()] {
    for (int host = 0; host < order->count(); ++host) {
      const std::size_t run = from_host[host].size() / locals;
      for (std::size_t local = 0; local < locals; ++local) {
        std::memcpy(rows.data() + (local * size + order->starts[host]) * block, from_host[host].data() + local * run,
                    run);
      }
    }
  });
}

}  // namespace

void alltoall_logarithmically(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming) {
  const int size = team.size();
  const int rank = team.rank;
  const std::size_t block = incoming[0].size();
  // The block at place i has i ranks to travel, and covers one bit of that distance in each round.
  const Buffer places = schedule.scratch(size * block);
  const Buffer leaving = schedule.scratch((size + 1) / 2 * block);
  const Buffer arriving = schedule.scratch(leaving.size());
  pack_blocks(schedule, size, outgoing, places, [=](int at) { return (rank + at) % size; });

  for (int bit = 1; bit < size; bit *= 2) {
    const auto for_each_run = [=](auto visit) {
      std::size_t travelling = 0;
      for (int first = bit; first < size; first += 2 * bit) {
        const std::size_t length = std::min(bit, size - first) * block;
        visit(places.data() + first * block, travelling, length);
        travelling += length;
      }
      return travelling;
    };
    const std::size_t length = for_each_run([](auto...) {});
    schedule.call([=] {
      for_each_run([&](std::byte* run, std::size_t at, std::size_t bytes) { leaving.unpack(at, {run, bytes}); });
    });
    schedule.exchange(team, (rank + bit) % size, leaving.slice(0, length), (rank - bit + size) % size,
                      arriving.slice(0, length));
    schedule.call([=] {
      for_each_run([&](std::byte* run, std::size_t at, std::size_t bytes) { arriving.pack(at, {run, bytes}); });
    });
  }
  unpack_blocks(schedule, size, places, incoming, [=](int at) { return (rank - at + size) % size; });
}

void alltoall_by_host(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming,
                      std::span<const int> hosts) {
  const auto order = std::make_shared<const HostOrder>(hosts, team.rank);
  const auto locals =
      std::span(order->ranks).first(order->starts[order->own_host + 1]).subspan(order->starts[order->own_host]);
  const bool is_leader = locals.front() == team.rank;
  const std::size_t block = incoming[0].size();
  const std::size_t row_size = team.size() * block;
  const Buffer rows = schedule.scratch((is_leader ? locals.size() : 1) * row_size);
  const auto row = [&](std::size_t local) { return rows.slice(local * row_size, row_size); };
  const auto rank_at = [order](int at) { return order->ranks[at]; };

  pack_blocks(schedule, team.size(), outgoing, row(0), rank_at);
  if (is_leader) {
    for (std::size_t local = 1; local < locals.size(); ++local) schedule.receive(team, locals[local], row(local));
    schedule.wait();
    exchange_between_hosts(schedule, team, order, rows, block);
    for (std::size_t local = 1; local < locals.size(); ++local) schedule.send(team, locals[local], row(local));
  } else {
    schedule.wait_for(schedule.send(team, locals.front(), row(0)));
    schedule.wait_for(schedule.receive(team, locals.front(), row(0)));
  }
  unpack_blocks(schedule, team.size(), row(0), incoming, rank_at);
}

}  // namespace verbatim::collectives
