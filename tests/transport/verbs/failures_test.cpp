// Fails each verbs call in turn, in a job of one rank that is connected to itself.
#include <filesystem>

#include "tests/support/catch.hpp"
#include "tests/transport/verbs/check/check.hpp"
#include "tests/transport/verbs/lone_job.hpp"

namespace verbatim::tests {
namespace {

/// Returns whether the right data arrived.
bool run_whole_job() {
  LoneJob lone;
  Job& job = lone.job;
  const PeerId self{0};
  bool is_right = true;
  for (int i = 0; i < 40; ++i) is_right &= job.pass(self, self, i) == i;
  job.transport().begin_sleep();
  job.transport().end_sleep();

  const Bytes source = pattern(20'000, 1);
  Bytes target(source.size());
  Bytes copy(source.size());
  // As in the engine, a refusal is not an error; here the second try gets what the first could not.
  auto exposure = job.transport().expose(self, range_of(target), protocols::Access::write);
  if (!exposure) exposure = job.transport().expose(self, range_of(target), protocols::Access::write);
  job.use_target(Direction::write, {range_of(source)}, {range_of(target), exposure.value().key});
  job.transport().withdraw(*exposure);

  auto staging = job.transport().acquire_staging(self, source.size());
  if (!staging) staging = job.transport().acquire_staging(self, source.size());
  std::ranges::copy(target, staging.value().data);
  job.use_target(Direction::read, {range_of(copy)}, {range_of({staging->data, copy.size()}), staging->key});
  return is_right && same(copy, source);
}

std::ptrdiff_t count_entries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

TEST_CASE("each failed call gives an error that names it, or a fallback, and leaks nothing") {
  check::fail_once("", 0);
  REQUIRE(run_whole_job());
  const auto counts = check::call_counts();
  REQUIRE(counts.size() >= 20);
  const auto descriptors = count_entries("/proc/self/fd");

  for (const auto& [call, count] : counts) {
    for (int nth = 1; nth <= count; nth += nth < 10 ? 1 : count / 2) {
      CAPTURE(call, nth);
      check::fail_once(call, nth);
      try {
        const bool is_right = run_whole_job();
        REQUIRE(is_right);
      } catch (const std::runtime_error& error) {
        const std::string message = error.what();
        CAPTURE(message);
        REQUIRE(message.find(call) != std::string::npos);
      }
      REQUIRE(check::live_objects() == 0);
      REQUIRE(count_entries("/proc/self/fd") == descriptors);
    }
  }
}

TEST_CASE("a failure that is seen before the port's event still names the port") {
  check::fail_once("", 0);
  REQUIRE(run_whole_job());
  // A greeting, the last step of connecting, and data.
  const auto counts = check::call_counts();
  const std::array<std::pair<std::string, int>, 3> failures{
      {{"ibv_post_send", 1}, {"ibv_modify_qp", counts.at("ibv_modify_qp")}, {"ibv_post_send", 20}}};
  for (const auto& [call, nth] : failures) {
    CAPTURE(call, nth);
    check::fail_once(call, nth, check::Port::goes_down);
    CHECK_THROWS_WITH(run_whole_job(), Catch::Contains("failed: the port went down; check its cable and the switch"));
  }
}

}  // namespace
}  // namespace verbatim::tests
