// Collectives on the simulated fabric: right on many ranks, with the messages and memory that their algorithms promise.
#include <algorithm>
#include <bit>
#include <cstdio>
#include <numeric>

#include "tests/collectives/simulated_job.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

/// The most that any rank used.
struct Cost {
  std::size_t messages = 0;
  std::size_t messages_from_host = 0;
  std::size_t messages_between_hosts = 0;  ///< From one to one other.
  std::size_t scratch = 0;
};

Cost run_on(SimulatedJob& job, const SimulatedJob::Write& write) {
  const int hosts = job.hosts.count();
  std::vector<std::size_t> from_rank(job.size()), from_host(hosts), between(static_cast<std::size_t>(hosts) * hosts);
  job.fabric.before_packet = [&](int from, int to, PacketBytes packet) {
    if (read_header<Kind>(packet) > Kind::delivery) return;
    ++from_rank[from];
    const int here = job.hosts.host_of(from), there = job.hosts.host_of(to);
    from_host[here] += here != there;
    between[here * hosts + there] += here != there;
  };
  job.run(write);
  job.fabric.before_packet = nullptr;
  Cost cost{std::ranges::max(from_rank), std::ranges::max(from_host), std::ranges::max(between)};
  for (const SimulatedJob::Rank& rank : job.ranks) cost.scratch = std::max(cost.scratch, rank.schedule.scratch_size());
  return cost;
}

/// With a host for each rank.
Cost run_on(int ranks, const SimulatedJob::Write& write) {
  SimulatedJob job(Cluster::in_blocks(ranks, 1));
  return run_on(job, write);
}

objects::Reduction sum_of_ints() { return reduction_of(MPI_SUM, MPI_INT); }

std::size_t rounds_for(int ranks) { return std::bit_width(ranks - 1U); }
Buffer bytes_of(std::vector<int>& ints) { return {ints.data(), ints.size() * sizeof(int)}; }

Cost alltoall_on(SimulatedJob&& job, int count) {
  const int ranks = job.size();
  const auto value = [&](int from, int to, int index) { return (from * ranks + to) * count + index; };
  std::vector<std::vector<int>> outgoing(ranks, std::vector<int>(static_cast<std::size_t>(ranks) * count)),
      incoming = outgoing;
  const Cost cost = run_on(job, [&](Schedule& schedule, const Team& team) {
    std::iota(outgoing[team.rank].begin(), outgoing[team.rank].end(), value(team.rank, 0, 0));
    alltoall(schedule, team, Blocks::packed(bytes_of(outgoing[team.rank]), count * sizeof(int)),
             Blocks::packed(bytes_of(incoming[team.rank]), count * sizeof(int)));
  });
  int wrong = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    for (int at = 0; at < ranks * count; ++at) wrong += incoming[rank][at] != value(at / count, rank, at % count);
  }
  REQUIRE(wrong == 0);
  return cost;
}

}  // namespace

TEST_CASE("barrier takes a message a round, and no memory", "[scale]") {
  const int ranks = GENERATE(32, 1000, 1024);
  const Cost cost = run_on(ranks, [](Schedule& schedule, const Team& team) { barrier(schedule, team); });
  REQUIRE((cost.messages == rounds_for(ranks) && cost.scratch == 0));
}

TEST_CASE("broadcast takes a message a round at the root, and no memory", "[scale]") {
  const int ranks = GENERATE(32, 1000, 1024);
  std::vector<std::vector<int>> data(ranks, std::vector<int>(5000));
  std::iota(data[7].begin(), data[7].end(), 1);
  const std::vector<int> expected = data[7];
  const Cost cost = run_on(
      ranks, [&](Schedule& schedule, const Team& team) { broadcast(schedule, team, bytes_of(data[team.rank]), 7); });
  REQUIRE(std::ranges::count(data, expected) == ranks);
  REQUIRE((cost.messages == rounds_for(ranks) && cost.scratch == 0));
}

TEST_CASE("allreduce takes one or two messages a round, and one copy of the data", "[scale]") {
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

TEST_CASE("a combination takes the leading pieces as they arrive, and the rest from the buffer", "[scale]") {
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

TEST_CASE("alltoall of small blocks takes a message a round, and two copies of the data", "[scale]") {
  const int ranks = GENERATE(100, 1000, 1024);
  const Cost cost = alltoall_on(SimulatedJob(Cluster::in_blocks(ranks, 1)), 2);
  REQUIRE((cost.messages == rounds_for(ranks) && cost.scratch <= (2 * ranks + 1U) * 2 * sizeof(int)));
}

TEST_CASE("alltoall of larger blocks takes a message a peer, and no memory", "[scale]") {
  const int ranks = GENERATE(2, 17, 100);
  const Cost cost = alltoall_on(SimulatedJob(Cluster::in_blocks(ranks, 1)), 1000);
  REQUIRE((cost.messages == ranks - 1U && cost.scratch == 0));
}

TEST_CASE("a large allreduce within a host passes over its data twice, and a large broadcast once", "[scale]") {
  const int ranks = GENERATE(3, 16, 128);
  constexpr std::size_t count = 300'000, size = count * sizeof(int);
  SimulatedJob job(Cluster::in_blocks(1, ranks));
  job.warm_up();
  std::vector<std::vector<int>> data(ranks, std::vector<int>(count, 1));
  const auto passes_in = [&](const SimulatedJob::Write& write) {
    REQUIRE(run_on(job, write).messages == 0);
    std::uint64_t most = 0;
    for (const SimulatedJob::Rank& rank : job.ranks) most = std::max(most, std::exchange(rank.arena->bytes, 0));
    return static_cast<double>(most) / size;
  };
  const double of_allreduce = passes_in([&](Schedule& schedule, const Team& team) {
    schedule.set_reduction(sum_of_ints());
    allreduce(schedule, team, data[team.rank].data(), data[team.rank].data(), count);
  });
  REQUIRE(std::ranges::count(data, std::vector<int>(count, ranks)) == ranks);
  const double of_broadcast =
      passes_in([&](Schedule& schedule, const Team& team) { broadcast(schedule, team, bytes_of(data[team.rank]), 1); });
  std::printf("measured: on %d ranks, Allreduce makes %g passes and Bcast %g\n", ranks, of_allreduce, of_broadcast);
  REQUIRE((of_allreduce == 2 && of_broadcast == 1));
}

TEST_CASE("on 32 hosts of 128 ranks, small collectives send few messages between hosts", "[large-job]") {
  SimulatedJob job(Cluster::in_blocks(32, 128));
  std::vector<int> data(job.size(), 1);
  const Cost of_allreduce = run_on(job, [&](Schedule& schedule, const Team& team) {
    schedule.set_reduction(sum_of_ints());
    allreduce(schedule, team, &data[team.rank], &data[team.rank], 1);
  });
  REQUIRE(std::ranges::count(data, job.size()) == job.size());
  const Cost of_alltoall = alltoall_on(std::move(job), 2);
  std::printf("measured: Allreduce sends %zu messages from a host, and Alltoall %zu to each other host\n",
              of_allreduce.messages_from_host, of_alltoall.messages_between_hosts);
  REQUIRE((of_allreduce.messages_from_host <= 5 && of_alltoall.messages_between_hosts == 1));
}

}  // namespace verbatim::tests
