// Traffic among more peers than a rank may have connections.
#include <unistd.h>

#include "tests/support/catch.hpp"
#include "tests/transport/verbs/verbs_job.hpp"

namespace verbatim::tests {
namespace {

PeerId peer_at(int distance) { return PeerId{(job().rank() + distance + job().size()) % job().size()}; }

/// Takes the events of a rank that expects only its flushes to complete.
struct Flushes final : protocols::Events {
  void on_packet(PeerId /*from*/, std::span<const std::byte> /*packet*/) override { FAIL("a packet arrived"); }
  void on_transfer_done(protocols::Token /*token*/) override { --running; }
  int running = 0;
};

void flush_all_peers() {
  Flushes flushes;
  for (int distance = 1; distance < job().size(); ++distance) {
    protocols::Posted posted{};
    while ((posted = verbs().flush(peer_at(distance), {})) == protocols::Posted::retry) verbs().poll(flushes);
    REQUIRE(posted != protocols::Posted::refused);
    flushes.running += posted == protocols::Posted::posted;
  }
  while (flushes.running > 0) verbs().poll(flushes);
}

/// Ranks 1 and up take all of rank 0's connections. Returns how many they are.
int fill_rank_0() {
  const int peers = static_cast<int>(verbs().limits().connections);
  for (int rank = 1; rank <= peers; ++rank) {
    if (job().rank() == 0) job().pass(PeerId{rank}, PeerId{rank}, true);
    if (job().rank() == rank) job().pass(PeerId{0}, PeerId{0}, true);
  }
  return peers;
}

TEST_CASE("numbered packets keep their order across reconnections", "[reconnection]") {
  constexpr int rounds = 3;
  // Enough for a ring, and for a grant to grow.
  constexpr int burst = 40;
  const auto packet = [](int number, std::size_t sender) {
    return pattern(number % 13 == 0 ? 3000 : 16, sender * 1000 + number);
  };
  for (int first = 0; first < rounds * burst; first += burst) {
    for (int distance = 1; distance < job().size(); ++distance) {
      for (int i = first; i < first + burst; ++i) job().send(peer_at(distance), packet(i, job().rank()));
    }
  }
  for (int distance = 1; distance < job().size(); ++distance) {
    const PeerId sender = peer_at(-distance);
    for (int i = 0; i < rounds * burst; ++i) REQUIRE(same(job().receive(sender), packet(i, index_of(sender))));
    REQUIRE(!job().has_packet(sender));
  }
  // Some peer must have been connected twice.
  REQUIRE(verbs().counters().connections >= static_cast<std::size_t>(job().size()));
  job().barrier();
}

TEST_CASE("what is written on one connection can be read on the next", "[reconnection]") {
  constexpr std::size_t part = 20'000;
  const auto memory = job().transport().acquire_staging(job().left(), part * job().size()).value();
  std::vector<Target> targets(job().size());
  for (int distance = 1; distance < job().size(); ++distance) {
    const Target ours{range_of({memory.data + distance * part, part}), memory.key};
    targets[distance] = job().pass(peer_at(-distance), peer_at(distance), ours);
  }
  const std::size_t closed = verbs().counters().closed_connections;

  const Bytes source = pattern(part, job().rank());
  for (int distance = 1; distance < job().size(); ++distance) {
    job().start(Direction::write, peer_at(distance), {range_of(source)}, {targets[distance].range},
                targets[distance].key);
  }
  job().finish_transfers();
  flush_all_peers();
  for (int distance = 1; distance < job().size(); ++distance) {
    Bytes copy(part);
    job().start(Direction::read, peer_at(distance), {range_of(copy)}, {targets[distance].range}, targets[distance].key);
    job().finish_transfers();
    REQUIRE(same(copy, source));
  }
  job().barrier();
  for (int distance = 1; distance < job().size(); ++distance) {
    REQUIRE(same({memory.data + distance * part, part}, pattern(part, index_of(peer_at(-distance)))));
  }
  REQUIRE(verbs().counters().closed_connections > closed);
  job().transport().release_staging(memory);
}

TEST_CASE("peers that never fall idle still make room for another", "[reconnection]") {
  const PeerId last{job().size() - 1};
  const Bytes chatter = pattern(8, 1);
  const int talkers = fill_rank_0();
  if (job().rank() == 0) {
    while (!job().try_send(last, chatter)) {
      for (int rank = 1; rank <= talkers; ++rank) job().try_send(PeerId{rank}, chatter);
      job().progress();
    }
    for (int rank = 1; rank <= talkers; ++rank) job().send(PeerId{rank}, {});
  } else if (job().rank() <= talkers) {
    while (!job().receive(PeerId{0}).empty()) {
    }
  } else if (PeerId{job().rank()} == last) {
    REQUIRE(same(job().receive(PeerId{0}), chatter));
  }
  job().barrier();
}

TEST_CASE("waiting for a connection does not count as silence", "[patience]") {
  const PeerId last{job().size() - 1};
  fill_rank_0();
  job().barrier();
  job().launcher().barrier({});
  if (PeerId{job().rank()} == last) job().send(PeerId{0}, pattern(8, 1));
  if (job().rank() == 0) {
    ::sleep(system::Settings::from_environment().verbs.connect_seconds + 3);
    REQUIRE(same(job().receive(last), pattern(8, 1)));
    REQUIRE(verbs().counters().closed_connections > 0);
  }
  job().barrier();
}

}  // namespace
}  // namespace verbatim::tests
