// Seeded programs of collectives, with every algorithm, on uneven hosts, ranks dealt round, and two sockets.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/collectives/simulated_job.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using system::Collective;
using Doubles = std::vector<double>;

/// One collective, with every rank's buffers.
struct Case {
  Collective collective;
  int root;
  bool in_place;
  std::vector<std::size_t> counts;  ///< Of each rank's block. A reduction's whole is all of them.
  std::vector<Doubles> inputs{}, outputs{};

  int size() const { return static_cast<int>(counts.size()); }
  std::size_t start_of(int rank) const { return std::reduce(counts.begin(), counts.begin() + rank); }
  std::size_t total() const { return start_of(size()); }
  Buffer block_in(Doubles& doubles, int rank) const {
    return {doubles.data() + start_of(rank), counts[rank] * sizeof(double)};
  }
  Blocks blocks_in(Doubles& doubles) const {
    if (std::ranges::count(counts, counts[0]) == size())
      return Blocks::packed(block_in(doubles, 0), counts[0] * sizeof(double));
    std::vector<Buffer> blocks(size());
    for (int rank = 0; rank < size(); ++rank) blocks[rank] = block_in(doubles, rank);
    return Blocks(blocks);
  }

  void write(Schedule& schedule, const Team& team) {
    Doubles& output = outputs[team.rank];
    Doubles& input = in_place ? output : inputs[team.rank];
    schedule.set_reduction(reduction_of(MPI_SUM, MPI_DOUBLE));
    switch (collective) {
      case Collective::bcast: return broadcast(schedule, team, {output.data(), total() * sizeof(double)}, root);
      case Collective::allgather:
        return allgather(schedule, team, in_place ? std::nullopt : std::optional(block_in(input, team.rank)),
                         blocks_in(output));
      case Collective::alltoall:
        return alltoall(schedule, team, in_place ? std::nullopt : std::optional(blocks_in(input)), blocks_in(output));
      case Collective::reduce: return reduce(schedule, team, input.data(), output.data(), total(), root);
      case Collective::allreduce: return allreduce(schedule, team, input.data(), output.data(), total());
      case Collective::reduce_scatter: return reduce_scatter(schedule, team, input.data(), output.data(), counts);
      default: return barrier(schedule, team);
    }
  }

  bool is_right() const {
    Doubles sums(total());
    for (const Doubles& input : inputs) std::ranges::transform(sums, input, sums.begin(), std::plus());
    const auto is_close = [](double one, double other) { return std::abs(one - other) < 1e-9; };
    bool is_right = true;
    for (int rank = 0; rank < size(); ++rank) {
      const Doubles& output = outputs[rank];
      const auto holds_sums = [&](std::size_t first, std::size_t count) {
        return std::ranges::equal(std::span(output).first(count), std::span(sums).subspan(first, count), is_close);
      };
      if (collective == Collective::bcast) is_right &= output == inputs[root];
      if (collective == Collective::reduce && rank == root) is_right &= holds_sums(0, total());
      if (collective == Collective::allreduce) is_right &= holds_sums(0, total()) && output == outputs[0];
      if (collective == Collective::reduce_scatter) is_right &= holds_sums(start_of(rank), counts[rank]);
      if (collective != Collective::allgather && collective != Collective::alltoall) continue;
      for (int from = 0; from < size(); ++from) {
        const std::size_t sent = start_of(collective == Collective::alltoall ? rank : from);
        is_right &= std::ranges::equal(std::span(output).subspan(start_of(from), counts[from]),
                                       std::span(inputs[from]).subspan(sent, counts[from]));
      }
    }
    return is_right;
  }
};

constexpr std::array tested{Collective::barrier, Collective::bcast,     Collective::allgather,     Collective::alltoall,
                            Collective::reduce,  Collective::allreduce, Collective::reduce_scatter};

int below(std::mt19937& generator, std::size_t bound) { return static_cast<int>(generator() % bound); }

Cluster random_cluster(std::mt19937& generator) {
  Cluster cluster;
  const int hosts = 1 + below(generator, 2) * below(generator, 5);
  for (int host = 0; host < hosts; ++host)
    cluster.hosts.insert(cluster.hosts.end(), 1 + below(generator, hosts == 1 ? 40 : 11), host);
  if (below(generator, 3) == 0) {
    for (int rank = 0; rank < std::ssize(cluster.hosts); ++rank) cluster.hosts[rank] = rank % hosts;
  } else if (below(generator, 4) == 0) {
    std::ranges::shuffle(cluster.hosts, generator);
  }
  for (const Collective collective : tested) {
    const std::vector<system::Algorithm> algorithms = algorithms_of(collective);
    if (below(generator, 2) == 0) cluster.force(collective, algorithms[below(generator, algorithms.size())]);
  }
  return cluster;
}

std::vector<Case> random_program(std::mt19937& generator, int ranks) {
  std::vector<Case> program;
  // Some have more small broadcasts and reductions in a row than a board has headers.
  const bool runs_ahead = below(generator, 4) == 0;
  for (int index = 0; index < (runs_ahead ? 200 : 16); ++index) {
    const Collective collective = runs_ahead ? (index / 90 == 1 ? Collective::reduce : Collective::bcast)
                                             : tested[below(generator, tested.size())];
    const std::size_t total = runs_ahead ? 500 : below(generator, 12) == 0 ? 200'000 : 1 << below(generator, 15);
    std::vector<std::size_t> counts(ranks, below(generator, total / ranks + 2));
    if (collective != Collective::alltoall && below(generator, 2) == 0) {
      for (std::size_t& count : counts) count = below(generator, 3) * (count / 2) + (below(generator, ranks) == 0);
    }
    Case& one = program.emplace_back(
        Case{collective, runs_ahead ? 0 : below(generator, ranks), below(generator, 2) == 0, counts});
    one.inputs.assign(ranks, Doubles(one.total() + 1));
    std::uint64_t state = generator();
    for (int rank = 0; rank < ranks; ++rank) {
      one.inputs[rank].pop_back();
      // Every bit of the fraction counts, so a sum depends on its order.
      for (double& value : one.inputs[rank])
        value = std::bit_cast<double>((state = mix(state, 1)) >> 12 | 0x3ffULL << 52);
      const bool holds_input = collective == Collective::bcast ? rank == one.root : one.in_place;
      one.outputs.push_back(holds_input ? one.inputs[rank] : Doubles(one.total(), -1));
    }
  }
  return program;
}

void run_program(const Cluster& cluster, std::vector<Case>& program, unsigned seed) {
  std::vector<SimulatedJob::Write> writes;
  writes.reserve(program.size());
  for (Case& one : program)
    writes.emplace_back([&one](Schedule& schedule, const Team& team) { one.write(schedule, team); });
  SimulatedJob(cluster).run(writes, seed);
}

void check_programs(unsigned first_seed, unsigned count) {
  for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
    std::mt19937 generator(seed);
    Cluster cluster = random_cluster(generator);
    std::vector<Case> on_boards = random_program(generator, static_cast<int>(cluster.hosts.size())),
                      by_messages = on_boards;
    const int cores_a_cache = 1 + below(generator, 6), sockets_dealt = below(generator, 3);
    if (sockets_dealt > 0) {
      cluster.place_of = [=](int index) {
        const int core = sockets_dealt == 2 ? index % 2 * 24 + index / 2 : index;
        return Place{core / cores_a_cache, core / 12, core / 24};
      };
    }
    run_program(cluster, on_boards, seed);
    cluster.has_shares = false;
    run_program(cluster, by_messages, seed);
    for (std::size_t index = 0; index < on_boards.size(); ++index) {
      CAPTURE(seed, index, cluster.hosts, name_of(on_boards[index].collective), on_boards[index].total());
      REQUIRE(on_boards[index].is_right());
      const Case& one = on_boards[index];
      for (int rank = 0; rank < one.size(); ++rank) {
        const std::size_t defined = one.collective == Collective::reduce_scatter               ? one.counts[rank]
                                    : one.collective == Collective::reduce && rank != one.root ? 0
                                                                                               : one.total();
        const bool has_same_bits = std::ranges::equal(std::span(one.outputs[rank]).first(defined),
                                                      std::span(by_messages[index].outputs[rank]).first(defined));
        if (!has_same_bits) FAIL("rank " << rank << " gets other bits without a board");
      }
    }
  }
}

}  // namespace

TEST_CASE("random collectives are right, and give the same bits with boards and without", "[random]") {
#ifdef VERBATIM_SANITIZED
  check_programs(0, 6);
#else
  check_programs(0, 80);
#endif
}

TEST_CASE("many more random collectives", "[long]") { check_programs(1000, 1500); }

TEST_CASE("no rank leaves a barrier before the last has entered it", "[random]") {
  for (const Cluster& cluster : {Cluster::in_blocks(1, 5), Cluster::in_blocks(1, 40), Cluster::in_blocks(3, 20)}) {
    SimulatedJob job(cluster);
    job.warm_up();
    for (const int late : {0, 1, job.size() - 1}) {
      for (int rank = 0; rank < job.size(); ++rank)
        job.begin(rank, [](Schedule& schedule, const Team& team) { barrier(schedule, team); });
      std::vector<bool> has_left(job.size());
      for (int round = 0; round < 100; ++round, job.fabric.run_one_round()) {
        if (round == 50) REQUIRE(std::ranges::count(has_left, true) == 0);
        for (int rank = 0; rank < job.size(); ++rank)
          has_left[rank] = has_left[rank] || ((rank != late || round >= 50) && job.advance(rank));
      }
      REQUIRE(std::ranges::count(has_left, true) == job.size());
    }
  }
}

}  // namespace verbatim::tests
