#include "protocols/tagged/matcher.hpp"

#include <algorithm>
#include <list>
#include <random>

#include "tests/support/catch.hpp"

namespace verbatim::protocols {

TEST_CASE("a receive finds the message that a scan in order of arrival would", "[matcher]") {
  const unsigned tags = GENERATE(2U, 500U);
  std::mt19937 random(tags);
  const auto any_selector = [&] {
    return Selector{static_cast<Context>(random() % 3), static_cast<PeerId>(random() % 5),
                    static_cast<int>(random() % tags)};
  };
  Matcher matcher;
  std::list<Arrival> arrivals;
  int passed_by = 0;
  for (int step = 0; step < 40'000; ++step) {
    // The queue grows and drains by turns.
    if (random() % 10 < (step / 4000 % 2 == 0 ? 6U : 1U)) {
      arrivals.emplace_back().selector = any_selector();
      matcher.keep(arrivals.back());
      continue;
    }
    Selector receive = any_selector();
    if (random() % 2 == 0) receive.peer = any_peer;
    if (random() % 2 == 0) receive.tag = any_tag;
    const auto first =
        std::ranges::find_if(arrivals, [&](const Arrival& one) { return one.selector.overlaps(receive); });
    REQUIRE(matcher.find_arrival(receive) == (first == arrivals.end() ? nullptr : &*first));
    // Some only probe.
    if (first == arrivals.end() || random() % 4 == 0) continue;
    passed_by += first != arrivals.begin();
    matcher.forget(*first);
    arrivals.erase(first);
  }
  CHECK(passed_by > 1000);
}

}  // namespace verbatim::protocols
