// What a window costs and leaves behind, on the simulated fabric.
#include <algorithm>
#include <deque>

#include "protocols/rma/passive.hpp"
#include "tests/protocols/simulated_fabric.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

/// A word at each rank, none of which share memory.
struct WordWindow {
  WordWindow(int ranks, const Conditions& conditions) : fabric(ranks, conditions), controls(ranks), words(ranks) {
    for (int rank = 0; rank < ranks; ++rank) peers.push_back(PeerId{rank});
    std::vector<rma::Introduction> introductions;
    for (int rank = 0; rank < ranks; ++rank) {
      const Range memory{reinterpret_cast<std::uintptr_t>(&words[rank]), sizeof words[rank]};
      clients.emplace_back(fabric.stack(rank).transfers, [](std::uint32_t /*code*/) { return nullptr; });
      parts.push_back(&clients.back().make({rank, peers, memory, 1, false, {{rank, &controls[rank], memory.address}}}));
      introductions.push_back(parts.back()->introduction());
    }
    for (rma::Window* part : parts) part->connect(introductions);
  }

  void finish(auto&& polled) {
    for (int round = 0; !polled.poll(); ++round, fabric.run_one_round()) require(round < 100, "a call never ended");
  }

  SimulatedFabric fabric;
  std::vector<PeerId> peers;
  std::vector<rma::Control> controls;
  std::vector<std::uint64_t> words;
  std::deque<rma::Windows> clients;
  std::vector<rma::Window*> parts;
};

}  // namespace

TEST_CASE("locking all ranks deals only with rank 0", "[window]") {
  WordWindow window(64, {});
  rma::Window& own = *window.parts[9];
  window.finish(rma::Locking(own, rma::all_ranks, false, false));
  window.finish(rma::Unlocking(own, rma::all_ranks));
  CHECK(own.targets()[0] != nullptr);
  CHECK(std::ranges::count(own.targets(), nullptr, &std::unique_ptr<rma::Target>::get) == 63);
}

TEST_CASE("a freed window's key no longer works", "[window]") {
  for (const bool has_adapter : {false, true}) {
    Conditions conditions;
    conditions.has_adapter = has_adapter;
    WordWindow window(2, conditions);
    rma::Window& own = *window.parts[0];
    const auto put = [&](std::uint64_t value) {
      own.start(own.target(1), 0, {.source = {&value, sizeof value}, .target = {nullptr, sizeof value}});
      window.finish(rma::Flush(own, 1, rma::Flush::Depth::target));
    };
    put(5);
    window.clients[1].destroy(*window.parts[1]);
    CHECK_THROWS(put(6));
    CHECK(window.words[1] == 5);
  }
}

}  // namespace verbatim::tests
