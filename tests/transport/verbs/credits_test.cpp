// How peers share a rank's receive queue and its send buffers.
#include "lib/system/clock.hpp"
#include "tests/support/catch.hpp"
#include "tests/transport/verbs/verbs_job.hpp"

namespace verbatim::tests {
namespace {

constexpr PeerId hub{0};

/// Each rank in turn sends the hub enough to earn the most credits.
void stream_in_turn() {
  for (int sender = 1; sender < job().size(); ++sender) {
    for (int i = 0; i < 400; ++i) {
      if (job().rank() == sender) job().send(hub, pattern(8, i));
      if (job().rank() == 0) REQUIRE(same(job().receive(PeerId{sender}), pattern(8, i)));
    }
    job().barrier();
  }
}

/// Sends until there is no credit, and waits until the hub's adapter has taken it all. Without a buffer it would not.
std::size_t spend_all_credit() {
  while (job().progress()) {
  }
  std::size_t sent = 0;
  while (job().try_send(hub, pattern(8, sent))) ++sent;
  const std::int64_t deadline = system::now_nanoseconds() + 20'000'000'000;
  while (!job().transport().is_flushed() && system::now_nanoseconds() < deadline) job().progress();
  REQUIRE(job().transport().is_flushed());
  return sent;
}

TEST_CASE("credit follows the peer that streams, and all of it fits the receive queue", "[credits]") {
  const auto& limits = verbs().limits();
  REQUIRE((job().size() - 1U) * limits.most_credits > limits.receive_buffers);
  stream_in_turn();

  job().launcher().barrier({});
  const std::size_t sent = job().rank() == 0 ? 0 : spend_all_credit();
  job().launcher().barrier({});
  // The pool was empty before its turn. Up to half of its credits may not have been returned yet.
  if (job().rank() == job().size() - 1) REQUIRE(sent > limits.most_credits / 2U);

  if (job().rank() != 0) job().send(hub, {});
  for (int sender = 1; job().rank() == 0 && sender < job().size(); ++sender) {
    std::size_t i = 0;
    for (Bytes packet; !(packet = job().receive(PeerId{sender})).empty();) REQUIRE(same(packet, pattern(8, i++)));
  }
  job().barrier();
}

TEST_CASE("two stalled peers leave send buffers for a third", "[stall]") {
  const Bytes packet = pattern(job().transport().costs().max_packet, 1);
  for (int rank = 1; rank < job().size(); ++rank) {
    if (job().rank() == 0) job().pass(PeerId{rank}, PeerId{rank}, true);
    if (job().rank() == rank) job().pass(hub, hub, true);
  }
  job().barrier();
  if (job().rank() == 0) {
    // While this rank does not poll, nothing completes, just as if the peers' links had stalled.
    std::size_t held = 0;
    for (const PeerId stalled : {PeerId{1}, PeerId{2}}) {
      while (job().try_send(stalled, packet)) ++held;
    }
    REQUIRE(held > verbs().limits().send_buffers / 2);
    REQUIRE(job().try_send(PeerId{3}, packet));
  }
  if (job().rank() == 3) REQUIRE(same(job().receive(hub), packet));
  job().barrier();
}

}  // namespace
}  // namespace verbatim::tests
