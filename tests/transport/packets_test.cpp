// What every transport promises about packets and sleep.
#include <poll.h>

#include <array>
#include <chrono>
#include <thread>

#include "tests/support/catch.hpp"
#include "tests/transport/job.hpp"

namespace verbatim::tests {
namespace {

std::vector<PeerId> everyone_else() {
  std::vector<PeerId> peers;
  for (int step = 1; step < job().size(); ++step) peers.push_back(PeerId{(job().rank() + step) % job().size()});
  return peers;
}

TEST_CASE("all ranks can begin to send to each other at once") {
  for (const PeerId peer : everyone_else()) job().send(peer, {});
  for (const PeerId peer : everyone_else()) job().send(peer, pattern(24, job().rank()));
  for (const PeerId peer : everyone_else()) {
    REQUIRE(job().receive(peer).empty());
    REQUIRE(same(job().receive(peer), pattern(24, index_of(peer))));
  }
}

TEST_CASE("packets of every size arrive whole and in order") {
  const std::size_t largest = job().transport().costs().max_packet;
  REQUIRE(largest >= 256);
  std::vector<std::size_t> sizes{largest, largest - 1, largest / 2};
  for (std::size_t size = 0; size <= std::min<std::size_t>(300, largest); ++size) sizes.push_back(size);
  for (const std::size_t size : sizes) job().send(job().right(), pattern(size, size));
  for (const std::size_t size : sizes) {
    CAPTURE(size);
    REQUIRE(same(job().receive(job().left()), pattern(size, size)));
  }
}

TEST_CASE("packets that stay early arrive all the same, and in order") {
  const std::array<std::size_t, 4> sizes{job().transport().costs().max_packet, 8, job().transport().costs().max_packet,
                                         0};
  job().finds_packets_early = true;
  for (const std::size_t size : sizes) job().send(job().right(), pattern(size, size));
  for (const std::size_t size : sizes) REQUIRE(same(job().receive(job().left()), pattern(size, size)));
  job().finds_packets_early = false;
}

TEST_CASE("a flood of mixed packets from every rank to one keeps its order") {
  constexpr std::size_t count = 700;
  const auto packet = [](std::size_t i, std::size_t sender) {
    return pattern(i % 11 == 0 ? job().transport().costs().max_packet : i % 40, i * 1000 + sender);
  };
  if (job().rank() == 0) {
    for (std::size_t i = 0; i < count; ++i) {
      for (const PeerId peer : everyone_else()) REQUIRE(same(job().receive(peer), packet(i, index_of(peer))));
    }
  } else {
    for (std::size_t i = 0; i < count; ++i) {
      const auto ordering = i % 7 == 0 ? protocols::Ordering::after_writes : protocols::Ordering::among_packets;
      job().send(PeerId{0}, packet(i, job().rank()), ordering);
    }
  }
  job().barrier();
}

TEST_CASE("a receiver that does not poll holds its sender back, and then loses nothing") {
  constexpr std::size_t endless = 1'000'000;
  const std::size_t size = job().transport().costs().max_packet;
  job().barrier();
  job().launcher().barrier({});
  std::size_t sent = 0;
  if (job().rank() == 0) {
    for (int refusals = 0; refusals < 20 && sent < endless;) {
      job().try_send(PeerId{1}, pattern(size, sent)) ? ++sent : ++refusals;
      job().progress();
    }
    REQUIRE(sent < endless);
  }
  job().launcher().barrier({});
  if (job().rank() == 0) job().send(PeerId{1}, {});
  if (job().rank() == 1) {
    for (std::size_t i = 0;; ++i) {
      const Bytes packet = job().receive(PeerId{0});
      if (packet.empty()) break;
      REQUIRE(same(packet, pattern(size, i)));
    }
  }
  job().barrier();
}

TEST_CASE("a sleeping rank is woken by a packet") {
  for (int round = 0; round < 3; ++round) {
    // Busy traffic first, since a transport may treat busy peers differently.
    for (int i = 0; i < 40; ++i) job().pass(job().right(), job().left(), i);
    job().barrier();
    if (job().rank() == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      job().send(PeerId{1}, pattern(8, round));
    }
    while (job().rank() == 1 && !job().has_packet(PeerId{0})) {
      if (const auto descriptor = job().transport().begin_sleep()) {
        pollfd watched{*descriptor, POLLIN, 0};
        REQUIRE(::poll(&watched, 1, 30'000) == 1);
      }
      job().transport().end_sleep();
      job().progress();
    }
    if (job().rank() == 1) REQUIRE(same(job().receive(PeerId{0}), pattern(8, round)));
    job().barrier();
  }
}

}  // namespace
}  // namespace verbatim::tests
