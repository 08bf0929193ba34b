#include "protocols/aggregation/controller.hpp"

#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using namespace aggregation;

struct Switch {
  SoftwarePlane plane{100};
  Controller controller{
      {100, share_by_gain, aggregation::Token("open sesame"), [secret = 500U]() mutable { return ++secret; }}, plane};
  double now = 0;
  std::uint64_t reports = 0;

  Grant report(std::uint64_t nonce, const Header& known = {}, std::string_view token = "open sesame",
               PacketKind kind = kind_report) {
    Report packet{header_of(kind), nonce, aggregation::Token(token)};
    packet.header.workers = 2;
    packet.header.job = known.job;
    packet.header.secret = known.secret;
    packet.header.round = ++reports;
    return parse<Grant>(controller.on_packet(bytes_of(packet), now), kind_grant).value_or(Grant{});
  }
  Grant join(std::uint64_t nonce) { return report(nonce, report(nonce).header); }
  std::size_t slots_of(const Grant& grant) const { return plane.allocations[grant.header.job].slots; }
};

}  // namespace

TEST_CASE("a job needs the token, and gets slots once it has shown its secret", "[controller]") {
  Switch box;
  for (const char* token : {"", "open", "open sesame!"}) REQUIRE(box.report(1, {}, token).answer == Grant::wrong_token);
  const Grant first = box.report(1);
  REQUIRE((first.answer == Grant::confirm && first.slots == 0 && box.report(1).header.secret == first.header.secret));
  REQUIRE(box.report(1, first.header).slots == 100);
}

TEST_CASE("a flood of registrations takes no memory and keeps no job out", "[controller]") {
  Switch box;
  const Grant running = box.join(1);
  for (std::uint64_t nonce = 100; nonce < 5000; ++nonce) box.report(nonce);
  REQUIRE(box.slots_of(running) == 100);
  REQUIRE((box.join(2).slots == 50 && box.slots_of(running) == 50));
}

TEST_CASE("past the limit on jobs, the aggregator is full", "[controller]") {
  Switch box;
  for (std::uint64_t nonce = 1; nonce <= most_jobs; ++nonce) REQUIRE(box.join(nonce).answer == Grant::granted);
  REQUIRE(box.report(1000).answer == Grant::full);
}

TEST_CASE("a job that leaves loses its share at once, and one that dies within seconds", "[controller]") {
  Switch box;
  const Grant lives = box.join(1), dies = box.join(2), leaves = box.join(3);
  Header forged = lives.header;
  ++forged.secret;
  box.report(1, forged, "", kind_leave);
  box.report(3, leaves.header, "", kind_leave);
  REQUIRE((box.slots_of(lives) == 50 && box.slots_of(leaves) == 0));
  for (int second = 1; second <= 3; ++second) {
    box.now = second;
    box.report(1, lives.header);
    box.controller.on_time(box.now);
  }
  REQUIRE((box.slots_of(lives) == 100 && box.slots_of(dies) == 0));
}

TEST_CASE("a packet without the job's secret changes no sum", "[controller]") {
  Switch box;
  const Header granted = box.join(1).header;
  const auto contribute = [&](std::uint8_t worker, std::uint64_t secret, std::uint32_t value) {
    DataPacket packet{{wire_magic, kind_contribution, add_32, worker, 2, granted.job, 0, secret, granted.epoch, 1}, {}};
    packet.block.narrow[0] = value;
    box.plane.process(packet);
    return std::pair<int, std::uint32_t>(packet.header.kind, packet.block.narrow[0]);
  };
  contribute(0, granted.secret, 1);
  REQUIRE(contribute(1, granted.secret + 1, 100).first == kind_stale);
  REQUIRE(contribute(2, granted.secret, 100).first == kind_contribution);
  REQUIRE(contribute(1, granted.secret, 2) == std::pair<int, std::uint32_t>(kind_result, 3));
}

}  // namespace verbatim::tests
