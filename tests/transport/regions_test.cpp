// The worker's regions, atomics and flush on a real transport.
#include <poll.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "protocols/transfer/transfers.hpp"
#include "tests/support/catch.hpp"
#include "tests/transport/job.hpp"

namespace verbatim::tests {

TEST_CASE("all ranks put to, get from and count in one rank's region") {
  using namespace protocols;
  constexpr std::size_t words_each = 20000;
  constexpr PeerId owner{0};
  Transport& transport = job().transport();
  const bool by_adapter = transport.name() == "verbs" && GENERATE(true, false);
  const auto ranks = static_cast<std::size_t>(job().size());
  const auto rank = static_cast<std::size_t>(job().rank());

  Directory directory({.rank = job().rank()}, ranks, {});
  Worker worker(directory, {{&transport}, [&](PeerId /*peer*/) -> Transport& { return transport; }, {}});
  Transfers transfers(worker, std::nullopt);
  std::vector<std::uint64_t> memory(2 + ranks * words_each);
  const Region region =
      worker.register_memory(range_of(std::as_bytes(std::span(memory))), {}, {true, true, !by_adapter, by_adapter});
  RemoteRegion remote = region.describe_to(worker.connection(job().right()));
  for (std::size_t hop = 1; hop < ranks; ++hop) {
    const RemoteRegion passed = job().pass(job().right(), job().left(), remote);
    if (rank != 0) remote = passed;
  }
  REQUIRE(remote.key.direct != RegionKey::relayed);
  REQUIRE(remote.has_adapter_atomics == by_adapter);
  job().barrier();
  // From here the packets are the worker's, so no rank may still be polling for the job.
  job().launcher().barrier({});

  Completion step;
  const auto finish = [&] {
    while (!step.done) worker.progress() || sched_yield();
  };
  std::vector<std::uint64_t> mine(words_each), fetched(words_each);
  std::iota(mine.begin(), mine.end(), rank * words_each);
  if (rank != 0) {
    const Buffer place(remote.range.address + 8 * (2 + rank * words_each), nullptr, 0, 8 * words_each);
    transfers.put(owner, {mine.data(), place.size()}, place, remote.key, step);
    finish();
    worker.flush(owner, step);
    finish();
    std::uint64_t before = 0;
    for (int round = 0; round < 20; ++round) {
      worker.atomic(owner, {Atomic::add, rank}, {remote.range.address, remote}, before, step);
      finish();
    }
    // Each rank waits for its turn, and passes it on.
    do {
      worker.atomic(owner, {Atomic::compare_and_swap, rank, rank - 1}, {remote.range.address + 8, remote}, before,
                    step);
      finish();
    } while (before != rank - 1);
    transfers.get(owner, {fetched.data(), place.size()}, place, remote.key, step);
    finish();
    REQUIRE((fetched == mine));
  }
  // The adapter needs no help from the owner.
  job().launcher().barrier([&] { return !(by_adapter && rank == 0) && worker.progress(); });
  job().launcher().barrier({});
  if (rank != 0) return;
  REQUIRE(memory[0] == 10 * ranks * (ranks - 1));
  REQUIRE(memory[1] == ranks - 1);
  std::vector<std::uint64_t> expected((ranks - 1) * words_each);
  std::iota(expected.begin(), expected.end(), words_each);
  REQUIRE(std::ranges::equal(expected, std::span(memory).subspan(2 + words_each)));
}

TEST_CASE("an interrupt reaches a peer that does not poll") {
  protocols::Transport& transport = job().transport();
  job().pass(job().right(), job().left(), true);
  job().barrier();
  transport.clear_interrupts();
  job().launcher().barrier({});
  job().send(job().right(), pattern(16, 0));
  pollfd interrupts{transport.interrupt_descriptor(), POLLIN, 0};
  // Any one of them may be lost.
  for (int look = 0; look < 20; ++look, usleep(5000)) transport.interrupt(job().right());
  REQUIRE(::poll(&interrupts, 1, 30000) == 1);
  job().receive(job().left());
}

}  // namespace verbatim::tests
