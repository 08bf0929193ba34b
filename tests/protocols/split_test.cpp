// Who moves a message where splitting pays. A receiver that has read says `done`, and a sender that has written says
// `moved`. `World` checks every byte.
#include "tests/protocols/world.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

/// Both ranks are always there, and neither runs out of patience.
Conditions splitting_from(std::size_t size) {
  Conditions conditions;
  conditions.share_the_work(1000);
  conditions.costs.split_from = size;
  return conditions;
}

struct CountingSink final : Sink {
  bool take(std::size_t /*at*/, std::span<const std::byte> data) override {
    bytes += data.size();
    return false;
  }
  std::size_t bytes = 0;
};

}  // namespace

TEST_CASE("each side moves a part of a large contiguous message", "[split]") {
  const std::size_t size = GENERATE(large - 1, large, large + 1);
  const std::size_t sender_block = GENERATE(0U, 50U), receiver_block = GENERATE(0U, 50U);
  const bool sender_first = GENERATE(true, false);
  CAPTURE(size, sender_block, receiver_block, sender_first);
  World world(2, splitting_from(large));
  const Call send{.is_send = true, .rank = 0, .peer = 1, .size = size, .block = sender_block};
  const Call receive{.rank = 1, .peer = 0, .size = size, .block = receiver_block};
  const Call& first = sender_first ? send : receive;
  world.start(first);
  world.deliver(first.rank, first.peer);
  world.start(sender_first ? receive : send);
  world.deliver(0, 1);
  world.deliver(1, 0);
  world.settle();

  const bool is_split = size >= large && sender_block == 0 && receiver_block == 0;
  REQUIRE(world.control_from(1, Kind::done) == is_split);
  REQUIRE(world.control_from(0, Kind::moved) == is_split);
}

TEST_CASE("a receive that can use its data straight from packets gets it so", "[split]") {
  const bool is_adverted = GENERATE(true, false);
  World world(2, splitting_from(large));
  CountingSink sink;
  const Call receive{.rank = 1, .peer = 0, .size = large, .sink = &sink};
  if (is_adverted) world.start(receive);
  world.deliver(1, 0);
  world.start({.is_send = true, .rank = 0, .peer = 1, .size = large});
  world.deliver(0, 1);
  if (!is_adverted) world.start(receive);
  world.settle();
  REQUIRE(sink.bytes == large);
}

}  // namespace verbatim::tests
