// Runs as a job, under each launcher and under none.
#include "lib/system/agreement.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::system {
namespace {

std::string value_of(int rank) {
  std::string value;
  for (int i = 0; i < 400; ++i) value += static_cast<char>(i + rank);
  return value;
}

TEST_CASE("ranks exchange values and agree") {
  const auto launcher = Launcher::connect(Settings::from_environment());
  const int rank = launcher->rank();
  const int size = launcher->size();
  const int next = (rank + 1) % size;
  REQUIRE(launcher->app_number() == 0);
  REQUIRE(launcher->host_of(rank) == launcher->host_of(next));

  launcher->publish("bytes", value_of(rank));
  launcher->publish("empty", "");
  launcher->barrier({});
  REQUIRE(launcher->fetch(next, "empty").empty());
  REQUIRE(launcher->fetch(next, "bytes") == value_of(next));
  launcher->barrier([&] { return launcher->fetch(next, "bytes") != value_of(next); });

  // Joining runs works only if every rank counts once, in order.
  struct Run {
    int first;
    int end;
  };
  const Run all = agree(*launcher, "run", Run{rank, rank + 1},
                        [](Run left, Run right) { return Run{left.first, left.end == right.first ? right.end : -1}; });
  REQUIRE(all.first == 0);
  REQUIRE(all.end == size);
  launcher->finalize();
}

}  // namespace
}  // namespace verbatim::system
