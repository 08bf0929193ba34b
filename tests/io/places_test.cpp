// The parts of lib/io that need no job.
#include "lib/io/places.hpp"

#include "datatype/excerpt.hpp"
#include "lib/io/aggregators.hpp"
#include "lib/io/hints.hpp"
#include "tests/datatype/random_types.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using datatype::Layout;

std::vector<std::int64_t> offsets_in(const io::Places& places) {
  std::vector<std::int64_t> offsets;
  places.for_each_run([&](io::Offset offset, std::size_t length) {
    while (length-- > 0) offsets.push_back(offset++);
    return true;
  });
  return offsets;
}

TEST_CASE("an excerpt of a random type has just the chosen bytes, also after it has travelled") {
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    Random random(seed);
    const Sample sample = random_type(random, 4, 300);
    const std::vector<std::int64_t> all = sample.map.bytes(4);
    if (all.empty()) continue;
    const std::int64_t from = random.between(0, std::ssize(all) - 1), size = random.between(1, std::ssize(all) - from);
    CAPTURE(seed, sample.text, from, size);
    const auto part = std::make_shared<const Layout>(
        datatype::excerpt(Layout::commit(*sample.type)->form(), from, size), datatype::best_instruction_set());
    const std::vector<std::int64_t> expected(all.begin() + from, all.begin() + from + size);
    REQUIRE(offsets_in(io::Places::parse(io::Places(0, part, 0, size).serialize())) == expected);
    REQUIRE(std::cmp_equal(part->footprint(0, 0, size).length,
                           std::ranges::max(expected) - std::ranges::min(expected) + 1));
  }
}

TEST_CASE("any part of a vector of a trillion blocks travels in a few bytes") {
  const std::int64_t blocks = 1'000'000'000'000;
  const auto layout = Layout::commit(*datatype::Type::hvector(blocks, 32, 64, datatype::Type::basic({})));
  const io::Places places = io::Places(100, layout, 5, 16 * blocks).trimmed();
  REQUIRE(places.serialize().size() < 100);
  REQUIRE((places.begin() == 105 && places.end() == 105 + 32 * blocks));
  REQUIRE(places.bytes_before(100 + 64 * 1000 + 40) == 32 * 1001 - 5);
}

TEST_CASE("hosts take turns to give aggregators") {
  const auto first_ranks = [](const std::vector<io::Aggregators::Candidate>& ranks, std::size_t wish) {
    const io::Aggregators aggregators(ranks);
    std::vector<int> chosen;
    while (chosen.size() < aggregators.count_for(wish)) chosen.push_back(aggregators.rank_of(chosen.size()));
    return chosen;
  };
  REQUIRE(first_ranks({{7}, {7}, {7}, {7}, {7}, {7}, {2}, {2}}, 0) == std::vector{0, 6, 1, 7, 2, 3});
  REQUIRE(first_ranks({{7}, {7}, {2}, {2}, {5}}, 3) == std::vector{0, 2, 4});
  REQUIRE(first_ranks({{7, 0}, {7, 0}, {2, 2}, {2, 2}, {2, 2}}, 9) == std::vector{2, 3});
  REQUIRE(first_ranks({{7, 0}, {7, 0}}, 0) == std::vector{0});
}

TEST_CASE("a list of aggregators names hosts with or without their domain") {
  objects::Hints given;
  given.set("cb_config_list", "*:3, Node1 : 2,node2.lab,node3:0");
  io::FileHints hints;
  hints.update_for_opening(given, false);
  for (const auto& [host, allowed] : {std::pair{"node1.lab", 2}, {"NODE2.lab", 1}, {"node3", 0}, {"node10", 3}}) {
    REQUIRE(hints.aggregators_allowed_on(host) == allowed);
  }
}

}  // namespace
}  // namespace verbatim::tests
