#include <array>
#include <vector>

#include "lib/collectives/hierarchy/algorithms.hpp"
#include "lib/collectives/packing.hpp"

namespace verbatim::collectives::by_host {
namespace {

void transpose(const std::byte* from, std::byte* to, std::size_t rows, std::size_t columns, std::size_t block) {
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t row = 0; row < rows; ++row, to += block)
      datatype::copy_bytes(to, from + (row * columns + column) * block, block);
  }
}

/// The rank of `host` that deals with the other host or rank of this number.
int handler_on(const Hosts& hosts, int host, int number) { return hosts.ranks_on(host)[number % hosts.size_of(host)]; }

}  // namespace

void alltoall(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming) {
  const Hosts& hosts = team.hierarchy->hosts;
  const int own_host = team.hierarchy->own_host;
  const std::span<const int> locals = hosts.ranks_on(own_host);
  const std::size_t block = incoming[0].size();
  const auto rank_at = [&hosts](int at) { return hosts.ranks()[at]; };

  /// All the blocks between this host and another. Each of ours has a row of them, and they arrive in columns.
  struct Matrix {
    int host;
    Buffer rows;
    Buffer columns;
  };
  std::vector<Matrix> handled;
  for (int host = team.hierarchy->own_index; host < hosts.count(); host += hosts.size_of(own_host)) {
    const std::size_t size = locals.size() * hosts.size_of(host) * block;
    handled.push_back({host, schedule.scratch(size), schedule.scratch(size)});
  }
  const Buffer own_row = schedule.scratch(team.size() * block);
  const auto move_rows = [&](bool is_leaving) {
    const auto move = [&](bool sends, int rank, const Buffer& part) {
      sends ? schedule.send(team, rank, part) : schedule.receive(team, rank, part);
    };
    for (const Matrix& matrix : handled) {
      const Blocks rows = Blocks::packed(matrix.rows, matrix.rows.size() / locals.size());
      for (int local = 0; local < std::ssize(locals); ++local) move(!is_leaving, locals[local], rows[local]);
    }
    for (int host = 0; host < hosts.count(); ++host) {
      move(is_leaving, handler_on(hosts, own_host, host),
           own_row.slice(hosts.start_of(host) * block, hosts.size_of(host) * block));
    }
    schedule.wait();
  };

  pack_blocks(schedule, team.size(), outgoing, own_row, rank_at);
  move_rows(/*is_leaving=*/true);
  for (const Matrix& matrix : handled) {
    schedule.receive(team, handler_on(hosts, matrix.host, own_host), matrix.columns);
    schedule.send(team, handler_on(hosts, matrix.host, own_host), matrix.rows);
  }
  schedule.wait();
  for (const Matrix& matrix : handled) {
    schedule.call(matrix.rows.size(), [=, senders = hosts.size_of(matrix.host)] {
      transpose(matrix.columns.data(), matrix.rows.data(), senders, locals.size(), block);
    });
  }
  move_rows(/*is_leaving=*/false);
  unpack_blocks(schedule, team.size(), own_row, incoming, rank_at);
}

/// In a round, hosts pair off. Each rank sends a row, of a piece for each rank of the other host, to one of them. Each
/// host then does an Alltoall of the rows that came, and several if the other host has more ranks.
void alltoall_in_rounds(Schedule& schedule, const Team& team, const Blocks& outgoing, const Blocks& incoming) {
  const Levels levels(schedule, team);
  const Hosts& hosts = team.hierarchy->hosts;
  const int own_host = levels.leaders.rank, own_index = levels.locals.rank, locals = levels.locals.size();
  const std::size_t block = incoming[0].size();
  const std::size_t most = std::min(block, std::max<std::size_t>((1 << 20) / hosts.fullest(), 64));
  const std::size_t most_rows = (hosts.fullest() + locals - 1) / locals;
  const Buffer leaving = schedule.scratch(hosts.fullest() * most), unused = schedule.scratch(most);
  const std::array arrived{schedule.scratch(most_rows * locals * most), schedule.scratch(most_rows * locals * most)};
  const Blocks& source = schedule.keep(std::make_shared<Blocks>(outgoing));
  // Where a rank has no row, it passes on whatever is there.
  if (hosts.fullest() * hosts.count() > team.size()) {
    schedule.call(0, [=] {
      for (const Buffer& rows : arrived) std::fill_n(rows.data(), rows.size(), std::byte{});
    });
  }

  const std::size_t pieces = (block + most - 1) / most, rounds = pieces * hosts.count();
  const auto partner_in = [&](std::size_t round) {
    return (static_cast<int>(round / pieces) - own_host + hosts.count()) % hosts.count();
  };
  const auto row_in = [=](std::size_t round, int index) {
    const std::size_t size = locals * std::min(most, block - round % pieces * most);
    return arrived[round % 2].slice(index * size, size);
  };
  const auto cross = [&](std::size_t round) {
    schedule.branch([=, &hosts, &source, partner = partner_in(round), at = round % pieces * most](Schedule& steps) {
      const std::span<const int> others = hosts.ranks_on(partner);
      for (int sender = own_index; sender < std::ssize(others); sender += locals)
        steps.receive(team, others[sender], row_in(round, sender / locals));
      std::size_t filled = 0;
      for (const int rank : others) {
        const Buffer piece = piece_of(source[rank], at, most);
        steps.copy(piece, leaving.slice(std::exchange(filled, filled + piece.size()), piece.size()));
      }
      steps.send(team, handler_on(hosts, partner, own_index), leaving.slice(0, filled));
    });
  };

  cross(0);
  for (std::size_t round = 0; round < rounds; ++round) {
    round + 1 < rounds ? cross(round + 1) : schedule.join();
    const std::span<const int> others = hosts.ranks_on(partner_in(round));
    for (int first = 0; first < std::ssize(others); first += locals) {
      const Buffer row = row_in(round, first / locals);
      std::vector<Buffer> places(locals, unused.slice(0, row.size() / locals));
      for (int sender = first; sender < std::min<int>(first + locals, static_cast<int>(others.size())); ++sender) {
        places[sender - first] = piece_of(incoming[others[sender]], round % pieces * most, most);
      }
      collectives::alltoall(schedule, levels.locals, Blocks::packed(row, row.size() / locals),
                            Blocks(std::move(places), true));
      schedule.wait();
    }
  }
}

}  // namespace verbatim::collectives::by_host
