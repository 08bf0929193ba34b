#include "lib/collectives/host/forest.hpp"

#include <algorithm>

#include "tests/support/catch.hpp"

namespace verbatim::tests {

using collectives::host::Forest;

TEST_CASE("on two sockets, a rank's parent shares its cache, and only one rank of each NUMA node looks further",
          "[forest]") {
  const bool is_dealt_round = GENERATE(false, true);
  std::vector<collectives::host::Place> places;
  for (int rank = 0; rank < 128; ++rank) {
    const int core = is_dealt_round ? rank % 2 * 64 + rank / 2 : rank;
    places.push_back({core / 8, core / 16, core / 64});
  }
  int crossing_caches = 0;
  for (int rank = 0; rank < 128; ++rank) {
    const Forest forest(places, rank);
    REQUIRE(forest.tops.size() == 8);
    REQUIRE(forest.children.size() <= 8);
    REQUIRE((is_dealt_round || forest.of_subtree.sums == 1));
    if (forest.is_top()) continue;
    REQUIRE(places[forest.parent][1] == places[rank][1]);
    crossing_caches += places[forest.parent][0] != places[rank][0];
  }
  REQUIRE(crossing_caches == 8);
}

TEST_CASE("ranks that are bound nowhere, or all to one place, get a forest of bounded width", "[forest]") {
  const int ranks = GENERATE(2, 16, 17, 128, 1000);
  const int part = GENERATE(-1, 3);
  const Forest forest(std::vector<collectives::host::Place>(ranks, {part, part, part}), 0);
  REQUIRE(forest.is_flat == (ranks <= 16));
  REQUIRE((forest.tops.size() >= 2 && forest.tops.size() <= 16 && forest.children.size() <= 14));
  REQUIRE((forest.of_tops.sums == 1 && forest.of_all.sums == 1));
}

}  // namespace verbatim::tests
