// The schemes that `auto` picks where the network can gather and scatter.
#include "protocols/tagged/selection.hpp"

#include "protocols/transfer/claim.hpp"
#include "tests/protocols/simulated_fabric.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {

TEST_CASE("a peer counts as at work only if it ended the last stall itself") {
  StallTimer timer;
  timer.restart();
  REQUIRE_FALSE(timer.was_at_work());
  REQUIRE_FALSE(timer.has_run_for(10, 100));
  REQUIRE_FALSE(timer.has_run_for(10, 109));
  timer.restart();
  REQUIRE(timer.was_at_work());
  REQUIRE_FALSE(timer.has_run_for(10, 200));
  REQUIRE(timer.has_run_for(10, 210));
  timer.restart();
  REQUIRE_FALSE(timer.was_at_work());
}

TEST_CASE("block sizes on the two sides choose the scheme", "[selection]") {
  constexpr Shape contiguous{1000, true, true}, long_blocks{50, false, true}, middling{12, false, false},
      tiny{3, false, false};
  const auto scheme = [](const Shape& sent, const Shape& received, Side second) {
    return select_plan(sent, received, second, miniature_costs, {}).scheme;
  };
  for (const Side second : {Side::sender, Side::receiver}) {
    REQUIRE(scheme(contiguous, contiguous, second) == Scheme::none);
    REQUIRE(scheme(tiny, tiny, second) == Scheme::pipeline);
    REQUIRE(scheme(long_blocks, long_blocks, second) == Scheme::direct);
    REQUIRE(scheme(middling, contiguous, second) == Scheme::gather);
    REQUIRE(scheme(middling, tiny, second) == Scheme::gather);
    REQUIRE(scheme(contiguous, middling, second) == Scheme::scatter);
    REQUIRE(scheme(tiny, middling, second) == Scheme::scatter);
  }
}

TEST_CASE("hybrid is not chosen where the read would need the sender", "[selection]") {
  Costs costs = miniature_costs;
  REQUIRE(select_protocol({.size = 300}, costs, {}) == Protocol::hybrid);
  costs.has_rdma = false;
  REQUIRE(select_protocol({.size = 300}, costs, {}) == Protocol::sender);
}

}  // namespace verbatim::tests
