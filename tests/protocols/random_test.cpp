// Random programs in random orders on fabrics that are short of everything. SEED=n replays one.
#include <cstdlib>

#include "tests/protocols/program.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : generator_(seed) {}
  int below(std::size_t limit) { return static_cast<int>(generator_() % limit); }
  bool one_in(int chances) { return below(chances) == 0; }
  template <class T>
  T one_of(std::initializer_list<T> values) {
    return values.begin()[below(values.size())];
  }

 private:
  std::mt19937_64 generator_;
};

Conditions random_conditions(Dice& dice, std::uint64_t seed) {
  Conditions conditions;
  conditions.seed = seed;
  conditions.costs.eager_limit = dice.one_of<std::size_t>({100, 100, 500});
  conditions.costs.min_fragment = dice.one_of<std::size_t>({0, 64});
  conditions.costs.max_transfer = dice.one_of<std::size_t>({200, 1000, 5000});
  conditions.costs.has_rdma = !dice.one_in(8);
  if (dice.one_in(2)) {
    conditions.costs.patience = dice.below(4);
    conditions.costs.split_from = dice.one_of<std::size_t>({0, 1000, SIZE_MAX, SIZE_MAX});
    conditions.claim_words = dice.one_of<std::size_t>({2, 16});
  }
  conditions.packets_in_flight = dice.one_of<std::size_t>({1, 3, SIZE_MAX, SIZE_MAX});
  conditions.transfers_in_flight = dice.one_of<std::size_t>({1, 2, SIZE_MAX});
  conditions.staging = dice.one_of<std::size_t>({0, 600, SIZE_MAX, SIZE_MAX});
  conditions.failed_exposures_percent = dice.one_of({0, 0, 0, 30, 100});
  conditions.is_capricious = dice.one_in(2);
  if (dice.one_in(3)) conditions.preferences.protocol = static_cast<Protocol>(dice.below(protocol_names.size()));
  if (dice.one_in(3)) conditions.preferences.scheme = static_cast<Scheme>(dice.below(scheme_names.size()));
  conditions.unexpected_share = dice.one_of<std::size_t>({0, 1000, 1 << 20, 1 << 20});
  conditions.advert_budget = dice.one_of<std::size_t>({2000, SIZE_MAX, SIZE_MAX});
  conditions.advert_history = dice.one_of<std::size_t>({0, 1, 3, max_advert_history});
  conditions.first_count = dice.one_in(2) ? 0 : UINT64_MAX - dice.below(6);
  conditions.refused_transfers_percent = seed % 4 == 0 ? static_cast<int>(seed / 4 % 3) * 50 : 0;
  return conditions;
}

std::vector<Program> random_programs(Dice& dice) {
  const int ranks = dice.one_of({2, 2, 3, 4});
  const int tags = 1 + dice.below(3);
  const auto random_size = [&] { return dice.one_of<std::size_t>({0, small, 100, 101, medium, large, large, 2100}); };
  const auto random_block = [&] {
    return dice.one_in(2) ? 0 : dice.one_in(8) ? 1U + dice.below(90) : dice.one_of({3U, 12U, 50U});
  };

  std::vector<Program> programs(ranks);
  for (int messages = 4 + dice.below(28); messages > 0; --messages) {
    // Most traffic shares one pair of ranks, where the races are.
    const int from = dice.one_in(3) ? dice.below(ranks) : 0;
    const int to = dice.one_in(3) ? dice.below(ranks) : 1;
    const Call send{true, from, to, dice.below(tags), random_size(), random_block(), dice.one_in(6), dice.one_in(8)};
    Call receive{false, to, from, send.tag, send.size, random_block(), false, send.context};
    if (dice.one_in(8)) receive.peer = any_source;
    if (dice.one_in(5)) receive.tag = any_tag;
    if (dice.one_in(2)) receive.size = dice.one_in(4) ? random_size() : 2100;
    programs[from].emplace_back(send);
    programs[to].emplace_back(receive);
    if (dice.one_in(8)) {
      Program& program = programs[dice.one_in(4) ? from : to];
      program.emplace_back(Cancel{program.size() - 1 - dice.below(std::min<std::size_t>(program.size(), 3))});
    }
  }
  return programs;
}

void run_seed(std::uint64_t seed) {
  Dice dice(seed);
  const Conditions conditions = random_conditions(dice, seed);
  const std::vector<Program> programs = random_programs(dice);
  Run run(programs, conditions);
  // Ranks run at different speeds, so that either side is often far ahead.
  std::vector<int> lottery;
  for (int rank = 0; rank < std::ssize(programs); ++rank) lottery.insert(lottery.end(), dice.one_of({1, 2, 6}), rank);
  const int network_turns = dice.one_of({1, 2, 8});

  for (int turns_after_the_end = 100; turns_after_the_end > 0;) {
    const int rank = lottery[dice.below(lottery.size())];
    const int choice = dice.below(3 + network_turns);
    if (choice == 0 && run.has_step(rank)) {
      run.step(rank);
    } else if (choice < 3) {
      run.world.progress(rank);
    } else if (const auto moves = run.world.fabric.possible_moves(); !moves.empty()) {
      run.world.fabric.make(moves[dice.below(moves.size())]);
    }
    if (std::ranges::none_of(lottery, [&](int any) { return run.has_step(any); })) --turns_after_the_end;
  }
  run.world.settle();
}

void run_seeds(std::uint64_t first, std::uint64_t count) {
  if (const char* replayed = std::getenv("SEED")) first = std::stoull(replayed), count = 1;
  std::uint64_t passed = 0;
  for (std::uint64_t seed = first; seed < first + count; ++seed, ++passed) {
    try {
      run_seed(seed);
    } catch (const std::exception& error) {
      FAIL(error.what() << "; replay it with SEED=" << seed);
    }
  }
  REQUIRE(passed == count);
}

}  // namespace

TEST_CASE("random programs agree with the reference", "[random]") { run_seeds(1, 5000); }
TEST_CASE("200,000 random programs agree with the reference", "[.long]") { run_seeds(100000, 200000); }

}  // namespace verbatim::tests
