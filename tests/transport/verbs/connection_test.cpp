#include "tests/support/catch.hpp"
#include "tests/transport/verbs/verbs_job.hpp"

namespace verbatim::tests {
namespace {

// This file is linked first, so no connection exists yet.
TEST_CASE("a connection is made on first use, even to a rank that is not polling") {
  const auto& counters = verbs().counters();
  REQUIRE(counters.connections == 0);
  if (job().rank() == 0) job().send(PeerId{1}, pattern(8, 1));
  job().launcher().barrier({});
  if (job().rank() == 1) REQUIRE(same(job().receive(PeerId{0}), pattern(8, 1)));
  REQUIRE(counters.connections == (job().rank() < 2 ? 1 : 0));
}

}  // namespace
}  // namespace verbatim::tests
