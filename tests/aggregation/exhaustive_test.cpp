// Every order in which the packets of two jobs can meet the real slots and allocator, with a loss, a repeat, and the
// first job's memory going to the second at any moment.
#include <algorithm>
#include <cstdio>
#include <set>
#include <unordered_set>

#include "protocols/aggregation/allocator.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using namespace aggregation;

/// A packet in the network, whose lanes all hold one value.
struct Flight {
  std::uint64_t kind, job, worker, epoch, slot, block, value;
  auto operator<=>(const Flight&) const = default;
};

struct World {
  static constexpr std::uint32_t workers = 2;
  std::size_t blocks;
  SoftwarePlane plane;
  Allocator allocator;
  /// As each job's workers know them.
  std::array<std::uint64_t, 2> epochs{}, shares{};
  std::multiset<Flight> network{};
  /// By job and worker: a bit for each block that has its result, or all ones once it has heard `stale`.
  std::array<std::array<std::uint64_t, workers>, 2> results{};
  bool may_lose = true, may_repeat = true;
  /// A packet may have passed the table just before that changed, on another processor.
  std::optional<Allocation> replaced{};

  World(std::size_t slots, std::size_t block_count) : blocks(block_count), plane(slots, 2), allocator(slots, 2) {
    start(0, slots);
  }

  /// Each term has a bit of its own, so any mixture shows.
  static std::uint64_t term(std::uint64_t job, std::uint64_t worker, std::uint64_t block) {
    return 1ULL << (block * 8 + job * 4 + worker * 2);
  }
  void send(std::uint64_t job, std::uint64_t worker, std::uint64_t block) {
    if (block < blocks)
      network.insert(
          {kind_contribution, job, worker, epochs[job], block % shares[job], block, term(job, worker, block)});
  }
  void start(std::uint32_t job, std::size_t slots) {
    allocator.open(job, 77 + job, workers);
    allocator.resize(job, slots, plane);
    epochs[job] = allocator.of(job).epoch;
    shares[job] = slots;
    for (std::uint32_t index = 0; index < workers * slots; ++index) send(job, index % workers, index / workers);
  }
  void reallocate() {
    replaced = allocator.of(0);
    allocator.resize(0, shares[0] - 1, plane);
    start(1, 1);
  }

  void deliver(const Flight& flight, bool saw_old_table) {
    std::uint64_t& known = results[flight.job][flight.worker];
    if (flight.kind == kind_stale) known = ~0ULL;
    if (flight.kind == kind_result) {
      if (flight.value != term(flight.job, 0, flight.block) + term(flight.job, 1, flight.block)) FAIL("a sum is wrong");
      if (known >> flight.block & 1) return;
      known |= 1ULL << flight.block;
      send(flight.job, flight.worker, flight.block + shares[flight.job]);
    }
    if (flight.kind != kind_contribution) return;

    DataPacket packet{{wire_magic, kind_contribution, add_64, static_cast<std::uint8_t>(flight.worker), workers,
                       static_cast<std::uint32_t>(flight.job), static_cast<std::uint32_t>(flight.slot), 77 + flight.job,
                       flight.epoch, 1 + flight.block / shares[flight.job]},
                      {}};
    packet.block.wide[0] = flight.value;
    const Verdict verdict = saw_old_table ? add_to_slot(&plane.slots[replaced->physical[flight.slot]], &packet)
                                          : plane.process(packet).verdict;
    for (std::uint64_t worker = 0; worker < workers && verdict != verdict_drop; ++worker) {
      if (verdict == verdict_answer_sender && worker != flight.worker) continue;
      network.insert({packet.header.kind, flight.job, worker, flight.epoch, flight.slot, flight.block,
                      packet.header.kind == kind_stale ? 0 : packet.block.wide[0]});
    }
  }

  /// Once the network is empty, every worker repeats what it lacks. Returns whether any did.
  bool time_out() {
    for (std::uint64_t job = 0; job < (replaced ? 2 : 1); ++job) {
      for (std::uint64_t index = 0; index < workers * blocks; ++index) {
        const std::uint64_t known = results[job][index % workers], block = index / workers;
        if (!(known >> block & 1) && (block < shares[job] || known >> (block - shares[job]) & 1))
          send(job, index % workers, block);
      }
    }
    return !network.empty();
  }

  std::string key() const {
    std::string text;
    const auto add = [&](auto... numbers) { ((text += std::to_string(numbers) + ' '), ...); };
    add(may_lose, may_repeat, replaced.has_value(), results[0][0], results[0][1], results[1][0], results[1][1]);
    for (const Slot& slot : plane.slots) {
      for (const Sum& sum : slot.sums)
        add(slot.epoch, sum.round, sum.round ? sum.workers_seen : 0, sum.round ? sum.block.wide[0] : 0);
    }
    for (const Flight& flight : network) add(flight.kind, flight.job, flight.worker, flight.block, flight.value);
    return text;
  }
};

class Search {
 public:
  void visit(const World& world) {
    if (!seen.insert(world.key()).second) return;
    const auto after = [&](auto change) {
      World next = world;
      change(next);
      visit(next);
    };
    if (!world.replaced) after([](World& next) { next.reallocate(); });
    for (auto at = world.network.begin(); at != world.network.end(); at = world.network.upper_bound(*at)) {
      const auto take = [&](World& next) { next.network.erase(next.network.find(*at)); };
      after([&](World& next) { take(next), next.deliver(*at, false); });
      if (world.replaced && at->job == 0 && at->kind == kind_contribution)
        after([&](World& next) { take(next), next.deliver(*at, true); });
      if (world.may_lose) after([&](World& next) { take(next), next.may_lose = false; });
      if (world.may_repeat) after([&](World& next) { next.network.insert(*at), next.may_repeat = false; });
    }
    if (!world.network.empty()) return;
    after([](World& next) { next.time_out(); });
    check_that_it_ends(world);
  }

  std::unordered_set<std::string> seen;

 private:
  static void check_that_it_ends(World world) {
    for (int timeouts = 0; world.time_out(); ++timeouts) {
      if (timeouts == 2) FAIL("a job never ends");
      while (!world.network.empty()) world.deliver(world.network.extract(world.network.begin()).value(), false);
    }
  }
};

}  // namespace

TEST_CASE("in every interleaving, each sum is right and each job ends", "[exhaustive]") {
  const auto [slots, blocks] = GENERATE(table<std::size_t, std::size_t>({{1, 3}, {2, 2}}));
  Search search;
  search.visit(World(slots, blocks));
  std::printf("measured: %zu states with %zu slots and %zu blocks\n", search.seen.size(), slots, blocks);
  REQUIRE(search.seen.size() > 10'000);
}

}  // namespace verbatim::tests
