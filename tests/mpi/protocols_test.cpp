// Shows from the counters that each protocol and scheme carries the messages that it should.
// [protocols] runs with an eager limit of 4 KiB and a hybrid limit of 64 KiB.
#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

constexpr int eager_ints = 1024;
constexpr int hybrid_ints = 16 * 1024;

Counters only(const Counters& counters, std::string_view prefix) {
  Counters kept = counters;
  std::erase_if(kept, [&](const auto& entry) { return !entry.first.starts_with(prefix); });
  return kept;
}

void expect_sent_as(const Counters& counters, const std::string& protocol, const std::string& scheme) {
  if (rank_in() == 0) REQUIRE(only(counters, "sent_") == Counters{{"sent_" + protocol + "_" + scheme, 1}});
}

}  // namespace

TEST_CASE("size and arrival order choose the protocol", "[protocols]") {
  for (const int count : {0, 1, 10, 11, eager_ints, eager_ints + 1, hybrid_ints, hybrid_ints + 1, 700001}) {
    CAPTURE(count);
    const Ints ints = Ints::contiguous(count);
    const bool is_small = count <= eager_ints;
    expect_sent_as(transfer(ints, ints, First::receiver), is_small ? "eager" : "receiver", "contiguous");
    expect_sent_as(transfer(ints, ints, First::sender),
                   is_small               ? "eager"
                   : count <= hybrid_ints ? "hybrid"
                                          : "sender",
                   "contiguous");
    expect_sent_as(transfer(ints, ints, First::sender, true), is_small ? "eager" : "sender", "contiguous");
  }
}

TEST_CASE("each protocol sends the control packets that the manual draws", "[protocols]") {
  const bool is_sender = rank_in() == 0;
  const auto control = [](int count, First first) {
    return only(transfer(Ints::contiguous(count), Ints::contiguous(count), first), "control_");
  };
  REQUIRE(control(eager_ints, First::sender).empty());
  REQUIRE(control(hybrid_ints, First::sender) == Counters{{is_sender ? "control_hybrid_offer" : "control_done", 1}});

  Counters adverted = control(2 * hybrid_ints, First::receiver);
  Counters offered = control(2 * hybrid_ints, First::sender);
  if (setting("VERBATIM_TRANSPORT") == "auto") {
    // On shared memory the receiver invites the sender to help, and either says so if it moved bytes alone.
    REQUIRE((is_sender || offered.erase("control_invite") == 1));
    for (Counters* counters : {&adverted, &offered}) counters->erase(is_sender ? "control_moved" : "control_done");
    if (!is_sender) offered["control_done"] = 1;
  }
  REQUIRE(adverted == Counters{{is_sender ? "control_delivery" : "control_advert", 1}});
  REQUIRE(offered == Counters{{is_sender ? "control_offer" : "control_done", 1}});
}

TEST_CASE("a medium send returns before its receiver has been near", "[protocols]") {
  const Ints ints = Ints::contiguous(hybrid_ints);
  std::vector<int> array = ints.holding(rank_in());
  const int other = 1 - rank_in();
  MPI_Send(Ints::start_of(array), ints.count, MPI_INT, other, 0, MPI_COMM_WORLD);
  array = ints.empty();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Recv(Ints::start_of(array), ints.count, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  REQUIRE((array == ints.holding(other)));
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_CASE("a forced scheme carries strided messages in both orders", "[schemes]") {
  const std::string scheme = setting("VERBATIM_SCHEME");
  const Ints plain = Ints::contiguous(192 * 1024);
  const Ints large_blocks = Ints::strided(192, 1024, 1100);
  const Ints other_large_blocks = Ints::strided(128, 1536, 1537);
  const Ints small_blocks = Ints::strided(64 * 1024, 3, 5);

  // The pairs that use their adverts come first, since unused ones make the receiver back off.
  std::vector<std::pair<const Ints*, const Ints*>> pairs;
  if (scheme == "gather" || scheme == "pipeline") pairs.emplace_back(&large_blocks, &plain);
  if (scheme == "scatter" || scheme == "pipeline") pairs.emplace_back(&plain, &large_blocks);
  pairs.emplace_back(&large_blocks, &other_large_blocks);
  if (scheme != "scatter") pairs.emplace_back(&large_blocks, &small_blocks);
  if (scheme != "gather") pairs.emplace_back(&small_blocks, &large_blocks);
  for (const auto& [sent, received] : pairs) {
    CAPTURE(sent->positions.back(), received->positions.back());
    expect_sent_as(transfer(*sent, *received, First::sender), "sender", scheme);
    // Scatter, and gather into a ring, are led by the receiver, so the sender offers although it has an advert.
    const bool receiver_leads = scheme == "scatter" || (scheme == "gather" && received != &plain);
    expect_sent_as(transfer(*sent, *received, First::receiver), receiver_leads ? "sender" : "receiver", scheme);
  }
}

TEST_CASE("random pairs of types with one signature arrive right", "[random]") {
  std::mt19937 generator(20261225);
  const int rounds = setting("ROUNDS") == "auto" ? 40 : std::stoi(setting("ROUNDS"));
  for (int round = 0; round < rounds; ++round) {
    const int count = (1 + static_cast<int>(generator() % 15)) << generator() % 15;
    const Ints sent = Ints::random(count, generator);
    const Ints received = Ints::random(generator() % 3 == 0 ? 2 * count : count, generator);
    CAPTURE(round, count);
    transfer(sent, received, round % 2 == 0 ? First::sender : First::receiver, generator() % 8 == 0);
  }
}

}  // namespace verbatim::tests
