// What the worker offers to clients other than tagged messages, in random orders on the simulated fabric.
#include <algorithm>
#include <numeric>

#include "datatype/type.hpp"
#include "protocols/worker/job_barrier.hpp"
#include "tests/protocols/simulated_fabric.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

constexpr PeerId target{0};

/// Rank 0 owns the memory. The seed chooses what the fabric can do, and the order of everything.
class Origins {
 public:
  explicit Origins(std::uint64_t seed) : generator_(seed), conditions(conditions_for(seed)), fabric(3, conditions) {}

  template <class T>
  RemoteRegion share(std::vector<T>& memory, AccessSet access) {
    const Range range{reinterpret_cast<std::uintptr_t>(memory.data()), memory.size() * sizeof(T)};
    region = fabric.worker(0).register_memory(range, datatype::MemoryKind::host, access);
    return region.describe_to(fabric.worker(0).connection(PeerId{1}));
  }

  /// With `is_target_stopped`, rank 0 makes no progress.
  void run_until(auto condition, bool is_target_stopped = false) {
    for (int turns = 0; !condition(); ++turns) {
      require(turns < 100000, "an operation never completed");
      const auto moves = fabric.possible_moves();
      if (!moves.empty() && generator_() % 2 == 0) fabric.make(moves[generator_() % moves.size()]);
      fabric.worker(static_cast<int>(is_target_stopped ? 1 + generator_() % 2 : generator_() % 3)).progress();
    }
  }

  std::size_t pick(std::initializer_list<std::size_t> values) { return values.begin()[generator_() % values.size()]; }

 private:
  Conditions conditions_for(std::uint64_t seed) {
    Conditions chosen;
    chosen.seed = seed;
    chosen.has_adapter = pick({0, 1, 1}) != 0;
    chosen.refused_transfers_percent = static_cast<int>(pick({0, 0, 50}));
    chosen.is_capricious = pick({0, 1}) != 0;
    chosen.packets_in_flight = pick({1, SIZE_MAX});
    chosen.transfers_in_flight = pick({1, SIZE_MAX});
    chosen.staging = pick({0, SIZE_MAX});
    return chosen;
  }
  std::mt19937_64 generator_;

 public:
  const Conditions conditions;
  SimulatedFabric fabric;
  Region region;
};

/// Blocks of this length, each followed by as long a gap. Null for 0, which means contiguous.
std::shared_ptr<const datatype::Layout> half_gaps(std::size_t block) {
  using datatype::Type;
  const auto length = static_cast<std::int64_t>(block);
  return block == 0
             ? nullptr
             : datatype::Layout::commit(*Type::resized(Type::contiguous(length, Type::basic({})), 0, 2 * length));
}

}  // namespace

TEST_CASE("a put is at its target after a flush, and a get brings it back, between any layouts", "[worker]") {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    Origins run(seed);
    const std::size_t size = run.pick({1, 240, 2400});
    const std::size_t remote_block = run.pick({0, 3, 40});
    const auto local_layout = half_gaps(run.pick({0, 3, 40})), remote_layout = half_gaps(remote_block);
    std::vector<std::uint8_t> memory(2 * size), source(2 * size), fetched(2 * size), expected(2 * size), packed(size);
    std::iota(source.begin(), source.end(), 1);
    const auto view = [&](std::vector<std::uint8_t>& bytes, const auto& layout) {
      return Buffer(reinterpret_cast<std::uintptr_t>(bytes.data()), layout.get(), 0, size);
    };
    view(source, local_layout).pack(0, std::as_writable_bytes(std::span(packed)));
    for (std::size_t at = 0; at < size; ++at) {
      expected[remote_block == 0 ? at : at + at / remote_block * remote_block] = packed[at];
    }

    const RemoteRegion region = run.share(memory, {.read = true, .write = true});
    const bool is_passive = run.conditions.has_adapter && run.conditions.refused_transfers_percent == 0;
    Completion step;
    const auto finish = [&] { run.run_until([&] { return step.done; }, is_passive); };
    run.fabric.stack(1).transfers.put(target, view(source, local_layout), view(memory, remote_layout), region.key,
                                      step);
    finish();
    run.fabric.worker(1).flush(target, step);
    finish();
    REQUIRE(memory == expected);

    run.fabric.stack(2).transfers.get(target, view(fetched, local_layout), view(memory, remote_layout), region.key,
                                      step);
    finish();
    std::vector<std::uint8_t> repacked(size);
    view(fetched, local_layout).pack(0, std::as_writable_bytes(std::span(repacked)));
    REQUIRE(repacked == packed);
    run.region = {};
    REQUIRE(run.fabric.leases() == 0);
  }
}

TEST_CASE("atomics lose no update, and exactly one swap wins", "[worker]") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Origins run(seed);
    const bool by_adapter = run.conditions.has_adapter && seed % 2 == 0;
    std::vector<std::uint64_t> words(2), tickets(12), found(3, 1);
    const RemoteRegion region = run.share(words, {.processor_atomics = !by_adapter, .adapter_atomics = by_adapter});
    REQUIRE(region.has_adapter_atomics == by_adapter);
    std::vector<Completion> completions(tickets.size() + found.size());
    // The owner can join in only if its processor does them all.
    const auto worker_for = [&](std::size_t turn) -> Worker& {
      return run.fabric.worker(static_cast<int>(by_adapter ? 1 + turn % 2 : turn % 3));
    };
    for (std::size_t turn = 0; turn < tickets.size(); ++turn) {
      worker_for(turn).atomic(target, {Atomic::add, 1}, {region.range.address, region}, tickets[turn],
                              completions[turn]);
    }
    for (std::size_t turn = 0; turn < found.size(); ++turn) {
      worker_for(turn).atomic(target, {Atomic::compare_and_swap, turn + 1, 0}, {region.range.address + 8, region},
                              found[turn], completions[tickets.size() + turn]);
    }
    run.run_until([&] { return std::ranges::all_of(completions, &Completion::done); }, by_adapter);

    std::ranges::sort(tickets);
    for (std::size_t turn = 0; turn < tickets.size(); ++turn) REQUIRE(tickets[turn] == turn);
    REQUIRE(words[0] == tickets.size());
    REQUIRE(std::ranges::count(found, 0) == 1);
    REQUIRE(found.at(words[1] - 1) == 0);
  }
}

TEST_CASE("a relayed access outside its region, its rights or its life writes nothing", "[worker]") {
  const std::string_view fault = GENERATE("bounds", "rights", "life");
  Conditions conditions;
  conditions.has_adapter = false;
  SimulatedFabric fabric(2, conditions);
  std::vector<char> memory(20), source(10, 1);
  const Range range{reinterpret_cast<std::uintptr_t>(memory.data()), 10};
  Region region = fabric.worker(0).register_memory(range, {}, {.read = true, .write = fault != "rights"});
  const RegionKey key = region.describe_to(fabric.worker(0).connection(PeerId{1})).key;
  if (fault == "life") region = {};
  Completion put;
  fabric.stack(1).transfers.put(target, {source.data(), 10}, {&memory[fault == "bounds"], 10}, key, put);
  REQUIRE_THROWS_AS(fabric.run_one_round(), ProtocolError);
  REQUIRE(std::ranges::count(memory, 0) == 20);
}

TEST_CASE("the job's barrier holds every rank until the last has entered, round after round", "[worker]") {
  const int ranks = GENERATE(1, 2, 7, 16);
  SimulatedFabric fabric(ranks, {});
  std::deque<JobBarrier> barriers;
  for (int rank = 0; rank < ranks; ++rank) barriers.emplace_back(fabric.worker(rank), ranks);
  for (int last = 0; last < ranks; ++last) {
    std::vector<Completion> released(ranks);
    for (int turn = 1; turn <= ranks; ++turn) {
      REQUIRE(std::ranges::none_of(released, &Completion::done));
      barriers[(last + turn) % ranks].enter(released[(last + turn) % ranks]);
      while (fabric.run_one_round()) {
      }
    }
    REQUIRE(std::ranges::all_of(released, &Completion::done));
  }
}

TEST_CASE("the directory gives a process of another job one new id, which the engine can use", "[worker]") {
  SimulatedFabric fabric(2, {});
  Directory& directory = fabric.stack(0).directory;
  constexpr ProcessId stranger{.job = 7, .rank = 1};
  REQUIRE(directory.find({.rank = 1}) == PeerId{1});
  REQUIRE(directory.find(stranger) == PeerId{2});
  REQUIRE(directory.find(stranger) == PeerId{2});
  REQUIRE(directory.process(PeerId{2}) == stranger);
  Receive receive;
  receive.selector = {Context{}, PeerId{2}, 0};
  fabric.engine(0).start(receive);
  fabric.engine(0).cancel(receive);
  REQUIRE(receive.cancelled);
}

}  // namespace verbatim::tests
