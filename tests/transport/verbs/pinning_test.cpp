// What is registered, how, and for how long, as the checking layer sees it.
#include <sys/mman.h>

#include <cstdlib>

#include "lib/transport/verbs/transport.hpp"
#include "tests/support/catch.hpp"
#include "tests/transport/verbs/check/check.hpp"
#include "tests/transport/verbs/held_thread.hpp"
#include "tests/transport/verbs/lone_job.hpp"

namespace verbatim::tests {
namespace {

using system::Mapping;

constexpr std::size_t buffer_bytes = 256U << 10U;
constexpr PeerId myself{0};

void use(Job& job, const Mapping& buffer) {
  const Range range = range_of({buffer.data(), buffer.size()});
  job.transport().withdraw(job.transport().expose(myself, range, protocols::Access::write).value());
}

Mapping used_buffer(Job& job) {
  Mapping buffer = Mapping::anonymous(buffer_bytes);
  use(job, buffer);
  return buffer;
}

bool is_pinned(const void* address) { return check::access_at(address).has_value(); }

TEST_CASE("a freed buffer is unpinned without another call") {
  check::fail_once("", 0);
  LoneJob lone;
  Mapping buffer = used_buffer(lone.job);
  const void* address = buffer.data();
  REQUIRE(is_pinned(address));
  buffer = {};
  for (int look = 0; look < 1000 && is_pinned(address); ++look) ::usleep(10'000);
  REQUIRE(!is_pinned(address));
}

TEST_CASE("pages stay out of the cache while their discard may be unfinished") {
  check::fail_once("", 0);
  LoneJob lone;
  const Mapping buffer = used_buffer(lone.job);
  HeldThread thread;
  REQUIRE(::madvise(buffer.data(), buffer.size(), MADV_DONTNEED) == 0);
  use(lone.job, buffer);
  CHECK(!is_pinned(buffer.data()));
  thread.release();
  for (int look = 0; look < 1000 && !is_pinned(buffer.data()); ++look) {
    ::usleep(10'000);
    use(lone.job, buffer);
  }
  CHECK(is_pinned(buffer.data()));
}

TEST_CASE("the cache keeps the newest buffers that fit its budget") {
  check::fail_once("", 0);
  LoneJob lone({"VERBATIM_VERBS_CACHE_BUDGET=600K"});
  const std::array buffers{used_buffer(lone.job), used_buffer(lone.job), used_buffer(lone.job)};
  CHECK(!is_pinned(buffers[0].data()));
  CHECK(is_pinned(buffers[1].data()));
  CHECK(is_pinned(buffers[2].data()));
}

TEST_CASE("the cache gives up memory for a queue pair and for staging") {
  check::fail_once("", 0);
  LoneJob lone;
  const Mapping buffer = used_buffer(lone.job);
  REQUIRE(is_pinned(buffer.data()));
  SECTION("a queue pair") {
    check::fail_once("ibv_create_qp", 1);
    REQUIRE(lone.job.pass(myself, myself, 7) == 7);
    CHECK(!is_pinned(buffer.data()));
  }
  SECTION("staging") {
    check::fail_once("ibv_reg_mr", 1);
    REQUIRE(lone.job.transport().acquire_staging(myself, buffer_bytes));
    CHECK(!is_pinned(buffer.data()));
  }
}

TEST_CASE("relaxed ordering is for data, and never for a ring") {
  check::fail_once("", 0);
  const bool is_relaxed = GENERATE(false, true);
  LoneJob lone({is_relaxed ? "VERBATIM_VERBS_RELAXED_ORDERING=1" : "VERBATIM_VERBS_RELAXED_ORDERING=0"});
  const Mapping buffer = used_buffer(lone.job);
  for (const std::byte* data : {buffer.data(), lone.job.transport().acquire_staging(myself, 1).value().data}) {
    CHECK(((check::access_at(data).value() & IBV_ACCESS_RELAXED_ORDERING) != 0) == is_relaxed);
  }
  // The layer ends the process at a write into a ring that has it.
  ::setenv("VERBS_CHECK_POSE", "ordered", 1);
  for (int i = 0; i < 60; ++i) {
    lone.job.send(myself, pattern(8, i));
    CHECK(same(lone.job.receive(myself), pattern(8, i)));
  }
  ::unsetenv("VERBS_CHECK_POSE");
  CHECK(dynamic_cast<transport::verbs::VerbsTransport&>(lone.job.transport()).counters().ring_packets > 0);
}

TEST_CASE("a connection on Soft-RoCE has the usual traffic class") {
  check::fail_once("", 0);
  LoneJob lone;
  lone.job.pass(myself, myself, 1);
  // An adapter's administrator may have set another.
  if (lone.job.transport().needs_a_processor()) CHECK(check::traffic_class() == 106);
}

}  // namespace
}  // namespace verbatim::tests
