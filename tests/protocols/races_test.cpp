// The races that the advert rule must survive, each arranged by hand. `World` checks the matching and every byte, and
// throws if either is wrong. The assertions here show that the race really happened.
#include "tests/protocols/world.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

constexpr int sender = 0, receiver = 1, third = 2;
constexpr std::size_t history = 3;

struct Race : World {
  explicit Race(const Conditions& conditions = {}) : World(3, conditions) {}

  Started& send(std::size_t size, int tag = 0, int from = sender) {
    return start({.is_send = true, .rank = from, .peer = receiver, .tag = tag, .size = size});
  }
  Started& receive(std::size_t size = large, int tag = 0, int source = sender) {
    return start({.rank = receiver, .peer = source, .tag = tag, .size = size});
  }
  void adverts_arrive() { deliver(receiver, sender); }

  /// Runs to the end, and returns how many messages were written to an advert.
  std::uint64_t deliveries() {
    settle();
    return sent_by(sender, Protocol::receiver);
  }
  std::uint64_t adverts() { return control_from(receiver, Kind::advert); }
  std::uint64_t drops() { return control_from(sender, Kind::dropped); }
};

}  // namespace

TEST_CASE("an advert crosses an eager message, an offer or a hybrid offer, matching or not", "[races]") {
  const auto size = GENERATE(values({small, medium, large}));
  const bool is_matching = GENERATE(true, false);
  Race race;
  const World::Started& adverted = race.receive();
  const World::Started& crossing = race.send(size, is_matching ? 0 : 1);
  race.adverts_arrive();
  const World::Started& later = race.send(large);
  REQUIRE(race.deliveries() == (is_matching ? 0 : 1));
  REQUIRE(adverted.match == (is_matching ? &crossing : &later));
}

TEST_CASE_METHOD(Race, "two adverts with one tag cross one envelope", "[races]") {
  receive();
  const Started& second = receive();
  send(small);
  adverts_arrive();
  const Started& later = send(large);
  REQUIRE((deliveries() == 1 && second.match == &later));
}

TEST_CASE_METHOD(Race, "an eager send consumes a live advert, and the next large send takes the second", "[races]") {
  receive();
  const Started& second = receive();
  // The first message to a peer is never a short one, so both kinds of eager send get a turn.
  const bool has_met = GENERATE(true, false);
  if (has_met) send(small, 5);
  adverts_arrive();
  start({.is_send = true, .rank = sender, .peer = receiver, .size = small, .synchronous = !has_met});
  const Started& later = send(large);
  REQUIRE((deliveries() == 1 && second.match == &later));
}

TEST_CASE_METHOD(Race, "any tag and a named tag are posted in either order", "[races]") {
  const bool wildcard_first = GENERATE(true, false);
  const Started& first = receive(large, wildcard_first ? any_tag : 0);
  receive(large, wildcard_first ? 0 : any_tag);
  adverts_arrive();
  const Started& message = send(large);
  send(large);
  REQUIRE((deliveries() == 2 && first.match == &message));
}

TEST_CASE_METHOD(Race, "any source is posted before or after, and a third rank satisfies it", "[races]") {
  const bool wildcard_first = GENERATE(true, false);
  receive(large, 0, wildcard_first ? any_source : sender);
  receive(large, 0, wildcard_first ? sender : any_source);
  REQUIRE(adverts() == (wildcard_first ? 0 : 1));
  send(large, 0, third);
  settle();
  send(large);
  REQUIRE(deliveries() == (wildcard_first ? 0 : 1));
}

TEST_CASE_METHOD(Race, "a small receive with no advert precedes a large one", "[races]") {
  receive(small);
  receive(large);
  REQUIRE(adverts() == 0);
  send(small);
  settle();
  send(large);
  REQUIRE(deliveries() == 1);
}

TEST_CASE_METHOD(Race, "exactly W, then W + 1, envelopes cross an advert", "[races]") {
  const auto crossing = history + GENERATE(0U, 1U);
  receive();
  for (std::size_t sent = 0; sent < crossing; ++sent) send(small, 1);
  adverts_arrive();
  send(large);
  REQUIRE(deliveries() == (crossing == history ? 1 : 0));
  REQUIRE(drops() == (crossing == history ? 0 : 1));
}

TEST_CASE_METHOD(Race, "an advert behind a dropped one is dropped too", "[races]") {
  const Started& first = receive();
  for (std::size_t sent = 0; sent <= history; ++sent) send(small, 1);
  deliver(sender, receiver);
  receive();
  adverts_arrive();
  const Started& message = send(large);
  REQUIRE(drops() == 2);
  REQUIRE((deliveries() == 0 && first.match == &message));
}

TEST_CASE_METHOD(Race, "a double-buffered stream regains its adverts after one is dropped", "[races]") {
  receive();
  for (std::size_t sent = 0; sent <= history; ++sent) send(small, 1);
  for (int round = 0; round < 6; ++round) {
    receive();
    adverts_arrive();
    send(large);
    settle();
  }
  REQUIRE(drops() > 0);
  REQUIRE(deliveries() == 5);
}

TEST_CASE_METHOD(Race, "an advert that is sure to be dropped is not sent again and again", "[races]") {
  receive();
  receive();
  for (std::size_t sent = 0; sent <= history; ++sent) send(small, 1);
  adverts_arrive();
  // The first receive gets a new advert. The third's is then dropped, with a higher number than that.
  for (std::size_t arrived = 0; arrived <= history + 1; ++arrived)
    fabric.make({SimulatedFabric::Move::packet, sender, receiver});
  progress(receiver);
  receive();
  for (int message = 0; message < 3; ++message) {
    settle();
    send(large);
  }
  REQUIRE((deliveries() == 3 && drops() <= 4));
}

TEST_CASE("an eager message follows an unfinished write with the same tag", "[races]") {
  Conditions conditions;
  conditions.transfers_in_flight = 1;
  Race race(conditions);
  const World::Started& first = race.receive(2100);
  const World::Started& second = race.receive(small);
  race.adverts_arrive();
  race.send(2100);
  race.send(small);
  race.deliver(sender, receiver);
  REQUIRE((second.is_over && !first.is_over));
  REQUIRE(race.deliveries() == 1);
}

TEST_CASE("a receive completes, and its buffer is freed, while its advert is on the way", "[races]") {
  Conditions conditions;
  if (GENERATE(true, false)) conditions.share_the_work(0);
  Race race(conditions);
  const World::Started& early = race.receive();
  race.send(GENERATE(values({small, large})));
  race.deliver(sender, receiver);
  for (const SimulatedFabric::Move& move : race.fabric.possible_moves()) {
    if (move.kind == SimulatedFabric::Move::transfer) race.progress(race.fabric.make(move));
  }
  REQUIRE(early.is_over);
  race.adverts_arrive();
  race.send(large);
  REQUIRE(race.deliveries() == 0);
}

TEST_CASE_METHOD(Race, "the message is empty, one byte short of the capacity, at it, and one byte over", "[races]") {
  const auto size = GENERATE(values({std::size_t{0}, large - 1, large, large + 1}));
  const Started& adverted = receive();
  adverts_arrive();
  send(size);
  REQUIRE(deliveries() == (size == 0 ? 0 : 1));
  REQUIRE(adverted.receive.is_truncated() == (size > large));
}

TEST_CASE_METHOD(Race, "a cancel meets a live, a consumed and a dropped advert", "[races]") {
  const std::string fate = GENERATE("live", "consumed", "dropped");
  Started& adverted = receive();
  for (std::size_t sent = 0; fate == "dropped" && sent <= history; ++sent) send(small, 1);
  adverts_arrive();
  if (fate == "consumed") send(large);
  cancel(adverted);
  settle();
  REQUIRE((adverted.is_over && adverted.was_cancelled() == (fate != "consumed")));
  send(large);
  REQUIRE(deliveries() == (fate == "consumed" ? 1 : 0));
}

TEST_CASE("with a guard, a cancel finishes while the sender is away", "[races]") {
  Conditions conditions;
  conditions.share_the_work(0);
  Race race(conditions);
  World::Started& first = race.receive();
  const World::Started& second = race.receive();
  // The sender pairs this with the first advert, and would give the second to its next message.
  const World::Started& crossing = race.send(small);
  race.adverts_arrive();
  race.cancel(first);
  REQUIRE((first.is_over && first.was_cancelled()));
  race.send(large);
  REQUIRE((race.deliveries() == 0 && second.match == &crossing));
}

TEST_CASE_METHOD(Race, "a cancel meets the middle of a chain", "[races]") {
  receive();
  Started& middle = receive();
  const Started& last = receive();
  cancel(middle);
  adverts_arrive();
  send(large);
  const Started& second = send(large);
  REQUIRE((deliveries() == 2 && middle.was_cancelled() && last.match == &second));
}

TEST_CASE_METHOD(Race, "an advert arrives before its context is used at the sender, or after it was reused",
                 "[races]") {
  constexpr std::uint32_t context = 9;
  for (std::uint64_t life = 1; life <= 2; ++life) {
    start({.rank = receiver, .peer = sender, .size = large, .context = context});
    adverts_arrive();
    send(large);
    start({.is_send = true, .rank = sender, .peer = receiver, .size = large, .context = context});
    REQUIRE(deliveries() == life);
    // This life's last advert is still on the way when the next begins.
    start({.is_send = true, .rank = sender, .peer = receiver, .size = small, .context = context});
    start({.rank = receiver, .peer = sender, .size = large, .context = context});
    deliver(sender, receiver);
  }
}

TEST_CASE("credits or staging memory run out, a registration fails, or a counter wraps", "[races]") {
  const std::string trouble = GENERATE("credits", "staging", "registration", "wrap");
  Conditions conditions;
  if (trouble == "credits") conditions.unexpected_share = 0;
  if (trouble == "staging") conditions.staging = 0;
  if (trouble == "registration") conditions.failed_exposures_percent = 100;
  if (trouble == "wrap") conditions.first_count = UINT64_MAX - 1;
  Race race(conditions);
  for (const std::size_t size : {small, medium, large}) {
    race.send(size);
    race.settle();
    race.receive();
    race.receive();
    race.settle();
    race.send(large);
  }
  REQUIRE(race.deliveries() == (trouble == "registration" ? 0 : 3));
  REQUIRE(race.sent_by(sender, Protocol::eager) == (trouble == "credits" ? 0 : 1));
  REQUIRE(race.sent_by(sender, Protocol::hybrid) == (trouble == "credits" || trouble == "staging" ? 0 : 1));
}

TEST_CASE("whichever side comes second moves the data without the first", "[races]") {
  Conditions conditions;
  conditions.packets_in_flight = 3;
  if (GENERATE(true, false)) conditions.share_the_work(2);
  conditions.costs.split_from = GENERATE(0U, SIZE_MAX);
  const bool sender_first = GENERATE(true, false);
  const std::size_t first_block = GENERATE(0U, 50U), second_block = GENERATE(0U, 3U);
  CAPTURE(sender_first, first_block, second_block);
  Race race(conditions);
  const int first = sender_first ? sender : receiver, second = 1 - first;
  race.start({.is_send = sender_first, .rank = first, .peer = second, .size = 2100, .block = first_block});
  race.deliver(first, second);
  const World::Started& late =
      race.start({.is_send = !sender_first, .rank = second, .peer = first, .size = 2100, .block = second_block});
  for (int round = 0; round < 200; ++round) {
    race.progress(second);
    for (const SimulatedFabric::Move& move : race.fabric.possible_moves()) race.fabric.make(move);
  }
  REQUIRE(late.is_over);
  race.settle();
}

TEST_CASE_METHOD(Race, "adverts back off where they go unused, and come back where they help", "[races]") {
  for (int round = 0; round < 300; ++round) {
    receive();
    send(small);
    deliver(sender, receiver);
  }
  const std::uint64_t wasted = adverts();
  REQUIRE(wasted <= 10);
  for (int round = 0; round < 300; ++round) {
    receive();
    adverts_arrive();
    send(large);
    while (fabric.run_one_round()) {
    }
  }
  REQUIRE(deliveries() >= 45);
}

}  // namespace verbatim::tests
