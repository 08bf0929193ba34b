#include <cstdlib>

#include "tests/support/catch.hpp"
#include "tests/transport/verbs/verbs_job.hpp"

namespace verbatim::tests {
namespace {

std::size_t ring_packets() { return verbs().counters().ring_packets; }

TEST_CASE("a busy peer gets a ring only if the adapter keeps data in order, and announcements never use it") {
  const std::size_t before = ring_packets();
  for (int i = 0; i < 200; ++i) {
    job().send(job().right(), pattern(16, i));
    REQUIRE(same(job().receive(job().left()), pattern(16, i)));
  }
  if (std::getenv("EXPECT_RING") != nullptr) {
    REQUIRE(ring_packets() - before > 100);
  } else if (std::getenv("EXPECT_NO_RING") != nullptr) {
    REQUIRE(ring_packets() == 0);
  }

  const std::size_t busy = ring_packets();
  for (int i = 0; i < 50; ++i) REQUIRE(job().pass(job().right(), job().left(), i) == i);
  REQUIRE(ring_packets() == busy);
  job().barrier();
}

}  // namespace
}  // namespace verbatim::tests
