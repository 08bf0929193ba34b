#include "protocols/aggregation/scheduler.hpp"

#include <numeric>
#include <random>

#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using namespace aggregation;
using Shares = std::vector<std::size_t>;

/// It beats the ordinary algorithm from about 120 slots.
Demand job_with(double computing, double blocks_left = 0, double deadline = 0) {
  return {8, {1e-5, 1e-7, computing, blocks_left, deadline}};
}

}  // namespace

TEST_CASE("a deadline that can be met comes first, and one that cannot gets no favour", "[scheduler]") {
  Demand urgent = job_with(1e-6, 1e6), hopeless = job_with(1e-6, 1e6, 0.5);
  urgent.profile.deadline = 1e6 * urgent.per_block(300);
  const Shares shares = share_by_gain(std::array{hopeless, job_with(0), urgent}, 600);
  REQUIRE((shares[2] >= 300 && shares[1] >= 200 && shares[0] == 0));
}

TEST_CASE("memory goes to the job that spends its time reducing", "[scheduler]") {
  const Shares shares = share_by_gain(std::array{job_with(1e-5), job_with(0)}, 400);
  REQUIRE(shares == Shares{0, 400});
}

TEST_CASE("jobs that say nothing and look alike share equally", "[scheduler]") {
  REQUIRE(share_by_gain(std::array{job_with(1e-7), job_with(1.2e-7), Demand{8, {}}}, 300) == Shares{100, 100, 100});
}

TEST_CASE("a job gets no share that would make it much slower", "[scheduler]") {
  REQUIRE(share_by_gain(std::array{job_with(0)}, 4) == Shares{0});
}

TEST_CASE("the baselines split evenly, and serve in order", "[scheduler]") {
  const std::array jobs{job_with(0), job_with(0), job_with(0)};
  REQUIRE(share_equally(jobs, 100) == Shares{34, 33, 33});
  const Shares in_order = share_in_order(jobs, 600);
  REQUIRE((in_order[0] > 400 && in_order[0] + in_order[1] == 600 && in_order[2] == 0));
}

TEST_CASE("no scheduler gives out more than there is, or than a job can hold", "[scheduler]") {
  std::mt19937 generator(3);
  const auto any = [&] { return generator() % 4 == 0 ? 0 : std::ldexp(1.0, static_cast<int>(generator() % 70) - 45); };
  for (int round = 0; round < 300; ++round) {
    std::vector<Demand> jobs(generator() % 20);
    for (Demand& job : jobs)
      job = {static_cast<std::uint32_t>(2 + generator() % 3), {any(), any(), any(), any(), any()}};
    const std::size_t slots = 1 << generator() % 15;
    for (const Scheduler scheduler : {share_by_gain, share_equally, share_in_order}) {
      const Shares shares = scheduler(jobs, slots);
      REQUIRE((shares.size() == jobs.size() && std::reduce(shares.begin(), shares.end()) <= slots));
      REQUIRE(std::ranges::all_of(shares, [](std::size_t share) { return share <= most_job_slots; }));
    }
  }
}

}  // namespace verbatim::tests
