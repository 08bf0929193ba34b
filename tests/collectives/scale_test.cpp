// Collectives on the simulated fabric: right on many ranks, with the messages and memory that their algorithms promise.
#include <algorithm>
#include <bit>
#include <numeric>

#include "lib/collectives/algorithms.hpp"
#include "tests/protocols/simulated_fabric.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using collectives::Blocks;
using collectives::Schedule;
using collectives::Team;

/// The most that any rank used.
struct Cost {
  std::size_t messages = 0;
  std::size_t scratch = 0;
};

/// `write(schedule, team)` gives each rank its part.
Cost run_on(int ranks, auto write) {
  Conditions conditions;
  conditions.costs.max_packet = conditions.costs.eager_limit = 16 << 10;
  conditions.costs.max_transfer = 1 << 20;
  SimulatedFabric fabric(ranks, conditions);
  std::vector<objects::Member> members(ranks);
  for (int rank = 0; rank < ranks; ++rank) members[rank] = {PeerId{rank}, objects::ContextNumber::world};
  std::vector<Schedule> schedules(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    write(schedules[rank], Team{members, rank, objects::ContextNumber::world, objects::Space::collective});
  }

  int finished = 0;
  for (int idle_rounds = 0; finished < ranks && idle_rounds < 3;
       idle_rounds = fabric.run_one_round() ? 0 : idle_rounds + 1) {
    finished = 0;
    for (int rank = 0; rank < ranks; ++rank) finished += schedules[rank].advance(fabric.engine(rank));
  }
  REQUIRE(finished == ranks);

  Cost cost;
  for (int rank = 0; rank < ranks; ++rank) {
    const Statistics& statistics = fabric.engine(rank).routes().front().statistics;
    std::size_t messages = statistics.sent(Protocol::eager, Scheme::none).messages;
    for (const Kind envelope : {Kind::offer, Kind::hybrid_offer, Kind::delivery})
      messages += statistics.control_packets(envelope);
    cost = {std::max(cost.messages, messages), std::max(cost.scratch, schedules[rank].scratch_size())};
  }
  return cost;
}

objects::Reduction sum_of_ints() {
  static objects::Handles& handles = *new objects::Handles;
  if (!handles.find<objects::Op>(MPI_SUM)) {
    predefine_datatypes(handles);
    predefine_ops(handles);
  }
  return {*handles.find<objects::Op>(MPI_SUM), *handles.find<objects::Datatype>(MPI_INT)};
}

std::size_t rounds_for(int ranks) { return std::bit_width(ranks - 1U); }
Buffer bytes_of(std::vector<int>& ints) { return {ints.data(), ints.size() * sizeof(int)}; }

Cost alltoall_on(int ranks, int count, std::span<const int> hosts) {
  const auto value = [&](int from, int to, int index) { return (from * ranks + to) * count + index; };
  std::vector<std::vector<int>> outgoing(ranks, std::vector<int>(static_cast<std::size_t>(ranks) * count)),
      incoming = outgoing;
  const Cost cost = run_on(ranks, [&](Schedule& schedule, const Team& team) {
    std::iota(outgoing[team.rank].begin(), outgoing[team.rank].end(), value(team.rank, 0, 0));
    alltoall(schedule, team, Blocks::packed(bytes_of(outgoing[team.rank]), count * sizeof(int)),
             Blocks::packed(bytes_of(incoming[team.rank]), count * sizeof(int)), hosts);
  });
  int wrong = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    for (int at = 0; at < ranks * count; ++at) wrong += incoming[rank][at] != value(at / count, rank, at % count);
  }
  REQUIRE(wrong == 0);
  return cost;
}

}  // namespace

TEST_CASE("barrier takes a message a round, and no memory") {
  const int ranks = GENERATE(32, 1000, 1024);
  const Cost cost = run_on(ranks, [](Schedule& schedule, const Team& team) { barrier(schedule, team); });
  REQUIRE((cost.messages == rounds_for(ranks) && cost.scratch == 0));
}

TEST_CASE("broadcast takes a message a round at the root, and no memory") {
  const int ranks = GENERATE(32, 1000, 1024);
  std::vector<std::vector<int>> data(ranks, std::vector<int>(5000));
  std::iota(data[7].begin(), data[7].end(), 1);
  const std::vector<int> expected = data[7];
  const Cost cost = run_on(
      ranks, [&](Schedule& schedule, const Team& team) { broadcast(schedule, team, bytes_of(data[team.rank]), 7); });
  REQUIRE(std::ranges::count(data, expected) == ranks);
  REQUIRE((cost.messages == rounds_for(ranks) && cost.scratch == 0));
}

TEST_CASE("allreduce takes one or two messages a round, and one copy of the data") {
  const int ranks = GENERATE(32, 1000, 1024);
  const int count = GENERATE(2, 5000);
  std::vector<std::vector<int>> data(ranks, std::vector<int>(count));
  const Cost cost = run_on(ranks, [&](Schedule& schedule, const Team& team) {
    std::vector<int>& own = data[team.rank];
    std::iota(own.begin(), own.end(), team.rank);
    schedule.set_reduction(sum_of_ints());
    allreduce(schedule, team, own.data(), own.data(), count);
  });
  std::vector<int> expected(count);
  for (int at = 0; at < count; ++at) expected[at] = ranks * at + ranks * (ranks - 1) / 2;
  REQUIRE(std::ranges::count(data, expected) == ranks);
  REQUIRE((cost.messages <= (count == 2 ? 1 : 2) * rounds_for(ranks) && cost.scratch == count * sizeof(int)));
}

TEST_CASE("a combination takes the leading pieces as they arrive, and the rest from the buffer") {
  constexpr std::size_t count = 70;
  constexpr std::size_t piece = 64;
  const objects::Reduction sum = sum_of_ints();
  std::vector<int> arriving(count), buffer(count), own(count, 1000), expected(count);
  std::iota(arriving.begin(), arriving.end(), 0);
  std::iota(expected.begin(), expected.end(), 1000);
  collectives::Combination combination(sum, buffer.data(), own.data(), own.data(), count);
  Sink& sink = *combination.as_sink_for(bytes_of(buffer).data());
  const auto deliver = [&](std::size_t at, std::size_t size) {
    const auto data = std::as_bytes(std::span(arriving)).subspan(at, size);
    if (sink.take(at, data)) return true;
    bytes_of(buffer).unpack(at, data);
    return false;
  };
  REQUIRE(deliver(0, piece));
  REQUIRE(!deliver(2 * piece, piece));
  REQUIRE(deliver(piece, piece));
  REQUIRE(!deliver(3 * piece, count * sizeof(int) - 3 * piece));
  combination.finish();
  REQUIRE((own == expected));
}

TEST_CASE("alltoall of small blocks takes a message a round, and two copies of the data") {
  const int ranks = GENERATE(17, 32, 1000, 1024);
  const Cost cost = alltoall_on(ranks, 2, {});
  REQUIRE((cost.messages == rounds_for(ranks) && cost.scratch <= (2 * ranks + 1U) * 2 * sizeof(int)));
}

TEST_CASE("alltoall of larger blocks takes a message a peer, and no memory") {
  const int ranks = GENERATE(2, 17, 100);
  const Cost cost = alltoall_on(ranks, 100, {});
  REQUIRE((cost.messages == ranks - 1U && cost.scratch == 0));
}

TEST_CASE("alltoall by host takes a message for each other host and each neighbour") {
  const auto [ranks, host_count] =
      GENERATE(table<int, int>({{4, 2}, {5, 2}, {6, 3}, {7, 3}, {8, 2}, {9, 4}, {1024, 128}}));
  std::vector<int> hosts(ranks);
  for (int rank = 0; rank < ranks; ++rank) hosts[rank] = 50 + rank * 5 % host_count;
  const int fullest = (ranks + host_count - 1) / host_count;
  REQUIRE(alltoall_on(ranks, 2, hosts).messages == host_count - 1U + fullest - 1);
}

}  // namespace verbatim::tests
