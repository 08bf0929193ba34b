// How TCP's connections are made. Both ranks live in this process, so that the test decides when each makes progress.
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <random>
#include <thread>

#include "lib/system/descriptor.hpp"
#include "lib/transport/tcp/tcp.hpp"
#include "lib/transport/tcp/wire.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using namespace std::chrono_literals;
using namespace protocols;
using namespace transport::tcp;
using system::Descriptor;

/// The time after which something that should have happened never will.
constexpr auto patience = 10s;

bool eventually(auto condition) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

bool becomes_readable(int descriptor) {
  pollfd watched{descriptor, POLLIN, 0};
  return poll(&watched, 1, patience / 1ms) == 1;
}

using Cards = std::map<int, std::string>;

class PosedLauncher final : public system::Launcher {
 public:
  PosedLauncher(int rank, Cards& cards) : rank_(rank), cards_(cards) {}

  /// Runs once, just before this rank dials.
  std::function<void()> on_fetch;

  std::string_view name() const override { return "posed"; }
  pid_t process() const override { return 0; }
  int rank() const override { return rank_; }
  int size() const override { return 2; }
  std::optional<int> app_number() override { return 0; }
  int host_of(int /*rank*/) const override { return 0; }
  void publish(std::string_view /*key*/, std::string_view value) override { cards_[rank_] = value; }
  std::string fetch(int rank, std::string_view /*key*/) override {
    if (on_fetch) std::exchange(on_fetch, {})();
    return cards_.at(rank);
  }
  void barrier(const std::function<bool()>& /*meanwhile*/) override {}
  void finalize() override {}
  [[noreturn]] void abort(int exit_status) override { _exit(exit_status); }

 private:
  int rank_;
  Cards& cards_;
};

/// One of two ranks, whose packets begin with their number.
struct Rank final : Events {
  Rank(int rank, Cards& cards) : launcher(rank, cards), peer{1 - rank} {}

  void on_packet(PeerId /*from*/, std::span<const std::byte> packet) override {
    int number = 0;
    std::memcpy(&number, packet.data(), sizeof number);
    if (number != received++) FAIL("packet " << number << " came out of order");
  }
  void on_transfer_done(Token /*token*/) override { ++transfers; }

  bool try_send(std::size_t size = 8) {
    std::byte* space = transport->reserve_packet(peer, size);
    if (!space) return false;
    std::memcpy(space, &sent, sizeof sent);
    transport->send_packet(peer, size, Ordering::among_packets);
    return ++sent > 0;
  }
  void poll(int times = 1) {
    for (int time = 0; time < times; ++time) transport->poll(*this);
  }
  void send() {
    REQUIRE(eventually([&] { return try_send() || (poll(), false); }));
  }
  /// Sleeps as a rank would, but with no timeout to fall back on.
  void sleep_and_poll() {
    if (const std::optional<int> descriptor = transport->begin_sleep()) REQUIRE(becomes_readable(*descriptor));
    transport->end_sleep();
    poll();
  }

  PosedLauncher launcher;
  PeerId peer;
  std::unique_ptr<Transport> transport = transport::open_tcp(system::Settings::from_entries({}), launcher);
  int sent = 0;
  int received = 0;
  int transfers = 0;
};

/// Stands where rank 1's port should be.
class PosedPort {
 public:
  explicit PosedPort(Cards& cards) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const sockaddr_in loopback{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    std::memcpy(&card_.address, &loopback, sizeof loopback);
    socklen_t length = sizeof card_.address;
    REQUIRE((bind(socket_.get(), address(), length) == 0 && listen(socket_.get(), 0) == 0 &&
             getsockname(socket_.get(), address(), &length) == 0));
    cards[1].assign(reinterpret_cast<const char*>(&card_), sizeof card_);
  }

  /// Fills the queue. The kernel then ignores a dial, which is repeated a second later.
  void block() {
    blocker_ = Descriptor(socket(AF_INET, SOCK_STREAM, 0));
    REQUIRE((connect(blocker_.get(), address(), sizeof card_.address) == 0 && becomes_readable(socket_.get())));
  }
  void unblock() { close(accept(socket_.get(), nullptr, nullptr)); }

  Descriptor take_call() {
    REQUIRE(becomes_readable(socket_.get()));
    return Descriptor(accept(socket_.get(), nullptr, nullptr));
  }

 private:
  sockaddr* address() { return reinterpret_cast<sockaddr*>(&card_.address); }

  Card card_{};
  Descriptor socket_;
  Descriptor blocker_;
};

/// What a caller has sent so far, which must be something.
std::string hear(const Descriptor& call) {
  REQUIRE(becomes_readable(call.get()));
  std::string bytes(1024, '\0');
  bytes.resize(std::max<ssize_t>(recv(call.get(), bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

std::ptrdiff_t open_files() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

struct Pair {
  /// Each greets the other before it hears of the other's call.
  void call_at_once() {
    low.launcher.on_fetch = [&] { high.send(); };
    low.send();
  }
  bool settle() {
    low.poll();
    high.poll();
    return low.received == high.sent && high.received == low.sent;
  }

  Cards cards;
  Rank low{0, cards};
  Rank high{1, cards};
};

struct Caller {
  void dial_slowly() {
    port.block();
    REQUIRE(!rank.try_send());
    port.unblock();
  }

  Cards cards;
  PosedPort port{cards};
  Rank rank{0, cards};
};

TEST_CASE_METHOD(Caller, "a slow dial is kept, however seldom the rank polls") {
  dial_slowly();
  const Descriptor call = port.take_call();
  std::this_thread::sleep_for(1200ms);
  rank.poll();
  CHECK(rank.try_send());
  CHECK(hear(call).size() >= sizeof(Greeting));
}

TEST_CASE_METHOD(Caller, "a rank that was dropped for its silence greets in the same poll that dials again") {
  dial_slowly();
  port.take_call();
  port.block();
  std::jthread opener([&] {
    std::this_thread::sleep_for(100ms);
    port.unblock();
  });
  rank.poll();
  rank.try_send();
  opener.join();
  CHECK(hear(port.take_call()).size() >= sizeof(Greeting));
}

TEST_CASE_METHOD(Caller, "a finished dial wakes a sleeping rank") {
  dial_slowly();
  while (!rank.try_send()) rank.sleep_and_poll();
  CHECK(hear(port.take_call()).size() >= sizeof(Greeting));
}

TEST_CASE_METHOD(Caller, "packets behind a greeting that crosses its drop are sent again") {
  rank.send();
  rank.send();
  const bool was_read = GENERATE(false, true);
  // With unread bytes, the drop resets the connection.
  was_read ? void(hear(port.take_call())) : void(port.take_call());
  CHECK(!rank.transport->is_flushed());
  rank.sleep_and_poll();
  const std::string again = hear(port.take_call());
  REQUIRE(again.size() == sizeof(Greeting) + 2 * (sizeof(FrameHeader) + 8));
  CHECK(again[again.size() - 8] == 1);
}

TEST_CASE_METHOD(Caller, "a port that drops every call is an error") {
  rank.send();
  const auto keep_dropping = [&] {
    for (int drop = 0; drop < 100; ++drop) {
      port.take_call();
      rank.sleep_and_poll();
    }
  };
  CHECK_THROWS_AS(keep_dropping(), std::runtime_error);
}

TEST_CASE_METHOD(Pair, "a first send needs no help from its receiver, which finds it within a few rare polls") {
  low.send();
  for (int poll = 0; poll < 8; ++poll) {
    std::this_thread::sleep_for(20ms);
    high.poll();
  }
  CHECK(high.received == 1);
}

TEST_CASE_METHOD(Pair, "room to write wakes a sleeping rank, before and after the welcome") {
  for (int round = 0; round < 2; ++round) {
    low.send();
    while (low.try_send(max_packet)) {
    }
    while (!low.try_send(max_packet)) {
      high.poll(1000);
      low.sleep_and_poll();
    }
    REQUIRE(eventually([&] { return settle(); }));
  }
}

TEST_CASE_METHOD(Pair, "ranks that call at once end with one connection, and keep the order on the way") {
  std::mt19937 random(GENERATE(range(0, 100)));
  const std::ptrdiff_t files_before = open_files();
  const std::array<std::byte, 4096> source{std::byte{7}};
  std::array<std::byte, 4096> target{};
  const Range remote{reinterpret_cast<std::uintptr_t>(source.data()), source.size()};
  const Range local{reinterpret_cast<std::uintptr_t>(target.data()), target.size()};
  const RemoteKey key = low.transport->expose(low.peer, remote, Access::read)->key;
  int reads = 0;
  call_at_once();
  for (int step = 0; step < 60; ++step) {
    Rank& rank = random() % 3 == 0 ? low : high;
    switch (random() % 8) {
      case 0: reads += high.transport->read(high.peer, {{&local, 1}, {&remote, 1}, key}) > 0; break;
      case 1:
      case 2: rank.poll(); break;
      case 3: rank.poll(64); break;
      default: rank.try_send(random() % 2 == 0 ? 8 : max_packet);
    }
  }
  REQUIRE(eventually([&] { return settle() && high.transfers == reads && open_files() == files_before + 2; }));
  low.send();
  high.send();
  REQUIRE(eventually([&] { return settle(); }));
}

}  // namespace
}  // namespace verbatim::tests
