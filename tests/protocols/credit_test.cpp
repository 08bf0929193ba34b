// The budget for unexpected messages goes to the peers that use it, and holds however many they are.
#include <deque>
#include <numeric>

#include "protocols/tagged/pulse.hpp"
#include "tests/protocols/simulated_fabric.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

/// Ranks that send to rank 0, which receives only when it is told to.
class Flood {
 public:
  static constexpr std::size_t size = 8 << 10;

  Flood(int ranks, std::size_t budget) : fabric_(ranks, conditions_for(CreditLimits::for_job(budget, ranks))) {}

  void send(int from, int messages) {
    for (; messages > 0; --messages) {
      Send& send = sends_.emplace_back();
      send.selector = {Context{}, PeerId{0}, 0};
      send.buffer = {data_.data(), size};
      fabric_.engine(from).start(send);
    }
  }
  /// How many sends have completed, and so lie in rank 0's memory.
  std::size_t unexpected() {
    while (fabric_.run_one_round()) {
    }
    return std::ranges::count(sends_, true, &Send::done);
  }
  void receive_all() {
    std::vector<std::byte> place(size);
    for (std::size_t left = sends_.size(); left > 0; --left) {
      Receive receive;
      receive.selector = {Context{}, any_peer, 0};
      receive.buffer = {place.data(), size};
      fabric_.engine(0).start(receive);
      while (!receive.done) require(fabric_.run_one_round(), "a message never comes");
    }
    require(unexpected() == sends_.size(), "a send never ends");
    sends_.clear();
  }

 private:
  static Conditions conditions_for(CreditLimits limits) {
    Conditions conditions;
    conditions.costs.max_packet = conditions.costs.max_transfer = 2 * size;
    conditions.costs.eager_limit = size;
    conditions.unexpected_share = limits.share;
    conditions.unexpected_pool = limits.pool;
    return conditions;
  }

  SimulatedFabric fabric_;
  std::vector<std::byte> data_{size};
  std::deque<Send> sends_;
};

}  // namespace

TEST_CASE("among 2,000 ranks, each busy sender in turn gets most of the pool", "[credit]") {
  Flood flood(2000, 64 << 20);
  for (const int sender : {0, 1, 2, 3, 1}) {
    flood.send(sender, 1200);
    REQUIRE(flood.unexpected() >= 1000);
    flood.receive_all();
  }
}

TEST_CASE("the budget holds when all ranks flood one, and then every message arrives", "[credit]") {
  const auto [ranks, budget] =
      GENERATE(table<int, std::size_t>({{3, 1 << 20}, {20, 1 << 20}, {20, 40'000}, {1500, 1 << 20}}));
  Flood flood(ranks, budget);
  for (int round = 0; round < 2; ++round) {
    for (int sender = 0; sender < ranks; ++sender) flood.send(sender, ranks > 100 ? 1 : 50);
    const std::size_t charged = flood.unexpected() * charge_for(Flood::size);
    CAPTURE(ranks, budget, round, charged);
    REQUIRE((charged <= budget && (round > 0 || charged >= budget / 3)));
    flood.receive_all();
  }
}

TEST_CASE("a pulse shows recent work for others, and not work for the rank that looks", "[credit]") {
  std::atomic<std::uint64_t> word = 0;
  Pulse pulse(word);
  constexpr std::int64_t now = 1LL << 55;
  pulse.beat(PeerId{7}, now);
  REQUIRE(pulse.has_served_other_than(PeerId{3}, 1000, now + 900));
  REQUIRE(pulse.has_served_other_than(PeerId{9}, 1000, now - 5));
  REQUIRE(!pulse.has_served_other_than(PeerId{3}, 1000, now + 1100));
  REQUIRE(!pulse.has_served_other_than(PeerId{7}, 1000, now + 900));
}

}  // namespace verbatim::tests
