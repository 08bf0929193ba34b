// A rank's TCP port, called by clients of this test's own that do not belong to the job.
#include <poll.h>
#include <sys/socket.h>

#include "lib/system/agreement.hpp"
#include "lib/transport/tcp/switchboard.hpp"
#include "lib/transport/tcp/tcp.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using namespace protocols;
using namespace transport::tcp;

/// A job of one rank, which can still send to itself through its port.
struct Rank final : Events {
  void on_packet(PeerId /*from*/, std::span<const std::byte> /*packet*/) override { ++packets; }
  void on_transfer_done(Token /*token*/) override {}

  system::Descriptor call_and_send(std::span<const std::byte> bytes) const {
    system::Descriptor client(socket(AF_INET, SOCK_STREAM, 0));
    REQUIRE(connect(client.get(), reinterpret_cast<const sockaddr*>(&card.address), sizeof card.address) == 0);
    REQUIRE(send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes));
    return client;
  }

  void poll_until_dropped(const system::Descriptor& client) {
    for (pollfd watched{client.get(), POLLIN, 0}; poll(&watched, 1, 0) == 0;) transport->poll(*this);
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
  Card card = system::fetch_value<Card>(*launcher, 0, "tcp");
  int packets = 0;
};

struct Opening {
  Greeting greeting;
  AccessHeader header;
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

TEST_CASE("a peer's lengths and addresses are checked") {
  Rank rank;
  std::array<std::byte, 64> memory{};
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data());
  const RemoteKey key = rank.transport->expose(PeerId{0}, {start, memory.size()}, Access::read)->key;
  const std::array<AccessHeader, 8> headers{{{{FrameKind::read, 65}, key, start},
                                             {{FrameKind::read, 8}, key, start - 1},
                                             {{FrameKind::read, 8}, key, UINT64_MAX},
                                             {{FrameKind::read, 8}, RemoteKey{99}, start},
                                             {{FrameKind::write, 8}, key, start},
                                             {{FrameKind::answer, 8}, {}, 0},
                                             {{FrameKind::packet, UINT32_MAX}, {}, 0},
                                             {{FrameKind{9}, 0}, {}, 0}}};
  const Opening opening{{rank.card.secret, 0}, headers[GENERATE(range(0, 8))]};
  const system::Descriptor client = rank.call_and_send(opening.bytes());
  REQUIRE_THROWS_AS(rank.poll_until_dropped(client), std::runtime_error);
}

}  // namespace verbatim::tests
