// A rank's TCP port, called by clients of this test's own that do not belong to the job.
#include <poll.h>
#include <sys/socket.h>

#include "lib/system/agreement.hpp"
#include "lib/transport/tcp/tcp.hpp"
#include "lib/transport/tcp/wire.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using namespace protocols;
using namespace transport::tcp;

/// A job of one rank, which can still send to itself through its port.
struct Rank final : Events {
  void on_packet(PeerId /*from*/, std::span<const std::byte> /*packet*/) override { ++packets; }
  void on_transfer_done(Token /*token*/) override { ++transfers; }

  system::Descriptor call_and_send(std::span<const std::byte> bytes) const {
    system::Descriptor client(socket(AF_INET, SOCK_STREAM, 0));
    REQUIRE(connect(client.get(), &card.address.any, sizeof card.address) == 0);
    REQUIRE(send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes));
    return client;
  }

  void poll_until_dropped(const system::Descriptor& client) {
    for (pollfd watched{client.get(), POLLRDHUP, 0}; poll(&watched, 1, 0) == 0;) transport->poll(*this);
  }

  void pass_a_packet() {
    std::byte* space = nullptr;
    while (!(space = transport->reserve_packet(PeerId{0}, 16))) transport->poll(*this);
    transport->send_packet(PeerId{0}, 16, Ordering::among_packets);
    for (const int before = packets; packets == before;) transport->poll(*this);
  }

  system::Settings settings = system::Settings::from_entries({});
  std::unique_ptr<system::Launcher> launcher = system::Launcher::connect(settings);
  std::unique_ptr<Transport> transport = transport::open_tcp(settings, *launcher);
  Card card = system::fetch_value<Card>(*launcher, 0, card_key);
  int packets = 0;
  int transfers = 0;
};

struct Opening {
  Greeting greeting;
  AccessHeader header;
  std::array<Range, 2> ranges{};
  std::span<const std::byte> bytes() const { return std::as_bytes(std::span(this, 1)); }
};

}  // namespace

TEST_CASE("a client that lacks the secret, sends rubbish or stays silent is dropped, and the job goes on") {
  Rank rank;
  const system::Descriptor silent = rank.call_and_send({});
  Opening nearly{{rank.card.secret, 0}, {{FrameKind::packet, 16}, {}, 0}};
  nearly.greeting.secret[1] ^= 1;
  rank.poll_until_dropped(rank.call_and_send(nearly.bytes()));
  rank.poll_until_dropped(rank.call_and_send(Opening{{rank.card.secret, 1}, nearly.header}.bytes()));
  rank.poll_until_dropped(rank.call_and_send(std::vector(5000, std::byte{'x'})));
  rank.pass_a_packet();
  rank.poll_until_dropped(silent);
  rank.pass_a_packet();
  REQUIRE(rank.packets == 2);
}

TEST_CASE("a peer that calls again, having missed its welcome, is an error and not heard twice") {
  Rank rank;
  const Opening opening{{rank.card.secret, 0}, {{FrameKind::packet, 48}, {}, 0}};
  const system::Descriptor first = rank.call_and_send(opening.bytes());
  while (rank.packets == 0) rank.transport->poll(rank);
  const system::Descriptor second = rank.call_and_send(opening.bytes());
  const auto poll_until_heard = [&] {
    while (rank.packets == 1) rank.transport->poll(rank);
  };
  REQUIRE_THROWS(poll_until_heard());
}

TEST_CASE("a peer's lengths and addresses are checked") {
  Rank rank;
  std::array<std::byte, 64> memory{};
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data());
  const RemoteKey key = rank.transport->expose(PeerId{0}, {start, memory.size()}, Access::read)->key;
  struct Case {
    AccessHeader header;
    Range second;
    const char* complaint;
  };
  const Case chosen = GENERATE_COPY(Case{{{FrameKind::read, 73}, key, 2}, {start, 65}, "not open"},
                                    Case{{{FrameKind::read, 16}, key, 2}, {start - 1, 8}, "not open"},
                                    Case{{{FrameKind::read, 16}, key, 2}, {UINT64_MAX, 8}, "not open"},
                                    Case{{{FrameKind::read, 7}, key, 2}, {start + 8, SIZE_MAX}, "not open"},
                                    Case{{{FrameKind::read, 8}, RemoteKey{99}, 1}, {}, "not open"},
                                    Case{{{FrameKind::write, 8}, key, 1}, {}, "not open"},
                                    Case{{{FrameKind::read, 9}, key, 1}, {}, "does not fit"},
                                    Case{{{FrameKind::read, 0}, key, 0}, {}, "empty or too long"},
                                    Case{{{FrameKind::read, 8}, key, (1ULL << 60) + 1}, {}, "empty or too long"},
                                    Case{{{FrameKind::answer, 8}, {}, 0}, {}, "fits no read"},
                                    Case{{{FrameKind::packet, UINT32_MAX}, {}, 0}, {}, "packet is too long"},
                                    Case{{{FrameKind{9}, 0}, {}, 0}, {}, "no known kind"});
  const Opening opening{{rank.card.secret, 0}, chosen.header, {Range{start, 8}, chosen.second}};
  const system::Descriptor client = rank.call_and_send(opening.bytes());
  std::string complaint;
  try {
    rank.poll_until_dropped(client);
  } catch (const std::runtime_error& error) {
    complaint = error.what();
  }
  CAPTURE(complaint);
  REQUIRE(complaint.find(chosen.complaint) != std::string::npos);
}

TEST_CASE("one read takes a whole list of remote ranges") {
  Rank rank;
  rank.pass_a_packet();
  std::array<std::uint16_t, 2 * max_transfer_ranges> source{};
  std::array<std::uint16_t, max_transfer_ranges> target{};
  const auto address_of = [](const std::uint16_t& item) { return reinterpret_cast<std::uintptr_t>(&item); };
  std::vector<Range> remote;
  for (std::size_t index = 0; index < source.size(); index += 2) {
    source[index] = 7;
    remote.push_back({address_of(source[index]), sizeof source[index]});
  }
  const RemoteKey key = rank.transport->expose(PeerId{0}, {address_of(source[0]), sizeof source}, Access::read)->key;
  const Range local{address_of(target[0]), sizeof target};
  REQUIRE(rank.transport->read(PeerId{0}, {{&local, 1}, remote, key}) == sizeof target);
  while (rank.transfers == 0) rank.transport->poll(rank);
  REQUIRE(std::ranges::count(target, 7) == std::ssize(target));
}

}  // namespace verbatim::tests
