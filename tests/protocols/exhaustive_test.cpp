// Every interleaving of three sends, three receives, a cancel, and all the packets and transfers that they cause.
#include <unordered_set>

#include "tests/protocols/program.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

/// A run that is steered by a list of choices. Engines cannot be copied, so the search replays from the start.
class SteeredRun {
 public:
  SteeredRun(const std::vector<Program>& programs, const Conditions& conditions) : run_(programs, conditions) {
    list_choices();
  }

  std::size_t choices() const { return moves_.size() + ready_ranks_.size(); }

  void choose(std::size_t choice) {
    int rank = 0;
    if (choice < moves_.size()) {
      const SimulatedFabric::Move move = moves_[choice];
      const bool is_transfer = move.kind == SimulatedFabric::Move::transfer;
      rank = run_.world.fabric.make(move);
      note(rank, is_transfer ? 2 + 2 * move.number : 1);
      if (is_transfer) note(move.to, 3 + 2 * move.number);
    } else {
      rank = ready_ranks_[choice - moves_.size()];
      run_.step(rank);
      note(rank, 0);
    }
    run_.world.progress(rank);
    note(rank, run_.world.fabric.output_of(rank));
    list_choices();
  }

  /// Two orders lead to the same state if each rank, and each rank's memory, saw the same things in the same order.
  std::uint64_t state() const { return mix(mix(0, histories_[0]), histories_[1]); }
  void finish() { run_.world.settle(); }

 private:
  void note(int rank, std::uint64_t event) { histories_[rank] = mix(histories_[rank], event); }
  void list_choices() {
    moves_ = run_.world.fabric.possible_moves();
    ready_ranks_.clear();
    for (const int rank : {0, 1}) {
      if (run_.has_step(rank)) ready_ranks_.push_back(rank);
    }
  }

  Run run_;
  std::vector<SimulatedFabric::Move> moves_;
  std::vector<int> ready_ranks_;
  std::array<std::uint64_t, 2> histories_{};
};

/// Returns the number of distinct states.
std::size_t explore(const std::vector<Program>& programs, const Conditions& conditions) {
  std::unordered_set<std::uint64_t> seen;
  std::vector<std::vector<std::uint8_t>> unexplored{{}};
  while (!unexplored.empty()) {
    std::vector<std::uint8_t> path = std::move(unexplored.back());
    unexplored.pop_back();
    SteeredRun run(programs, conditions);
    for (const std::uint8_t choice : path) run.choose(choice);
    while (seen.insert(run.state()).second) {
      if (run.choices() == 0) {
        run.finish();
        break;
      }
      for (std::size_t other = 1; other < run.choices(); ++other) unexplored.emplace_back(path).push_back(other);
      path.push_back(0);
      run.choose(0);
    }
  }
  return seen.size();
}

/// The digits of `number` choose the sizes, tags and wildcards, the receive that is cancelled, and the history.
std::size_t explore_case(std::uint64_t number, bool splits) {
  const auto pick = [&]<class T>(std::initializer_list<T> values) {
    return values.begin()[std::exchange(number, number / values.size()) % values.size()];
  };
  std::vector<Program> programs(2);
  // Splitting has so many steps that the search can afford one such message, beside a small one.
  const unsigned messages = splits ? 2 : 3;
  const unsigned split_message = splits ? pick({0U, 1U}) : 0;
  for (unsigned index = 0; index < messages; ++index) {
    Call send{.is_send = true, .rank = 0, .peer = 1, .tag = pick({0, 0, 1}), .size = pick({small, medium, large})};
    if (splits) send.size = index == split_message ? large : small;
    programs[0].emplace_back(send);
    const auto [source, tag] = pick({std::pair{0, 0}, {0, 0}, {0, 1}, {0, any_tag}, {any_source, 0}});
    programs[1].emplace_back(Call{.rank = 1, .peer = source, .tag = tag, .size = pick({large, large, large, small})});
  }
  programs[1].emplace_back(Cancel{pick({0U, 1U, 2U}) % messages});
  Conditions conditions;
  conditions.advert_history = pick({0U, 1U, 3U});
  // Forced, adverts never back off, and small receives make them too.
  if (pick({false, false, true})) conditions.preferences.protocol = Protocol::receiver;
  if (splits) conditions.costs.split_from = large;
  if (splits || pick({false, false, true})) {
    conditions.share_the_work(0);
    conditions.costs.max_packet = 1024;
  }
  return explore(programs, conditions);
}

void explore_cases(std::uint64_t first, std::uint64_t count, bool splits = false) {
  std::size_t states = 0;
  for (std::uint64_t index = first; index < first + count; ++index) {
    CAPTURE(index);
    REQUIRE_NOTHROW(states += explore_case(mix(1, index), splits));
  }
  WARN(count << " programs have " << states << " states");
}

}  // namespace

TEST_CASE("every interleaving of small programs agrees with the reference", "[exhaustive]") { explore_cases(0, 5); }
TEST_CASE("every interleaving of many small programs agrees with the reference", "[.long]") { explore_cases(100, 100); }
TEST_CASE("every interleaving of split messages agrees with the reference", "[.long-split]") {
  explore_cases(0, 100, true);
}

}  // namespace verbatim::tests
