#include "lib/transport/tcp/switchboard.hpp"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/random.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "lib/system/agreement.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/host_memory.hpp"
#include "lib/transport/tcp/interface.hpp"

namespace verbatim::transport::tcp {
namespace {

constexpr std::int64_t second = 1'000'000'000;
/// A caller that has not greeted by then is dropped. A rank that was away for half as long dials again instead.
constexpr std::int64_t time_to_greet = 4 * second;
constexpr std::int64_t time_to_connect = 30 * second;
constexpr std::string_view card_key = "tcp";

system::Descriptor new_socket() {
  system::Descriptor made(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!made) system::throw_errno("cannot make a TCP socket; see ulimit -n");
  return made;
}

std::string text_of(const sockaddr_in& address) {
  char text[INET_ADDRSTRLEN];
  return inet_ntop(AF_INET, &address.sin_addr, text, sizeof text);
}

}  // namespace

void watch(int epoll, int operation, int descriptor, std::uint32_t events, void* name) {
  epoll_event event{.events = events, .data = {.ptr = name}};
  if (epoll_ctl(epoll, operation, descriptor, &event) != 0) system::throw_errno("cannot watch a TCP socket");
}

std::string Switchboard::address() const { return text_of(card_.address); }

Switchboard::Switchboard(const system::Settings& settings, system::Launcher& launcher)
    : launcher_(launcher), listener_(new_socket()), events_(epoll_create1(EPOLL_CLOEXEC)) {
  card_.address.sin_family = AF_INET;
  card_.address.sin_addr =
      choose_address(settings.tcp_interface, std::ssize(system::ranks_on_this_host(launcher)) < launcher.size());
  auto* address = reinterpret_cast<sockaddr*>(&card_.address);
  socklen_t length = sizeof card_.address;
  if (bind(listener_.get(), address, length) != 0 || listen(listener_.get(), SOMAXCONN) != 0 ||
      getsockname(listener_.get(), address, &length) != 0 ||
      getrandom(&card_.secret, sizeof card_.secret, 0) != sizeof card_.secret) {
    system::throw_errno("cannot listen on " + text_of(card_.address));
  }
  watch(events_.get(), EPOLL_CTL_ADD, listener_.get(), EPOLLIN);
  system::publish_value(launcher, card_key, card_);
  launcher.barrier({});
}

void Switchboard::answer(const std::function<void(PeerId, system::Descriptor)>& admit) {
  const std::int64_t now = system::now_nanoseconds();
  // A few at a time, so that a crowd of strangers cannot use up the descriptors before any has been looked at.
  for (int accepted = 0; accepted < 16; ++accepted) {
    system::Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!socket && (errno == EMFILE || errno == ENFILE))
      system::throw_errno("cannot accept a connection; raise ulimit -n");
    if (!socket) break;
    watch(events_.get(), EPOLL_CTL_ADD, socket.get(), EPOLLIN);
    callers_.push_back({{std::move(socket), now}});
  }
  std::size_t waiting = callers_.size();
  callers_.remove_if([&](Caller& caller) {
    constexpr std::size_t most_waiting = 256;
    const bool is_crowded_out = waiting-- > most_waiting;
    const ssize_t got = recv(caller.socket.get(), reinterpret_cast<char*>(&caller.greeting) + caller.received,
                             sizeof(Greeting) - caller.received, 0);
    if (got > 0) caller.received += got;
    const bool is_open = got > 0 || (got < 0 && errno == EAGAIN);
    if (caller.received < sizeof(Greeting) && is_open && !is_crowded_out && now - caller.since < time_to_greet)
      return false;

    watch(events_.get(), EPOLL_CTL_DEL, caller.socket.get(), 0);
    const Greeting& greeting = caller.greeting;
    // Both halves are always compared, so that the time taken tells nothing.
    const bool knows_secret = ((greeting.secret[0] ^ card_.secret[0]) | (greeting.secret[1] ^ card_.secret[1])) == 0;
    if (caller.received == sizeof greeting && knows_secret &&
        greeting.rank < static_cast<std::uint64_t>(launcher_.size())) {
      admit(PeerId{static_cast<int>(greeting.rank)}, std::move(caller.socket));
    }
    return true;
  });
}

void Switchboard::dial(Call& call) {
  call.socket = new_socket();
  call.since = system::now_nanoseconds();
  // A failure shows when the socket is next looked at.
  std::ignore =
      connect(call.socket.get(), reinterpret_cast<const sockaddr*>(&call.card.address), sizeof call.card.address);
}

system::Descriptor Switchboard::call(PeerId peer) {
  Call& call = calls_[peer];
  if (!call.socket) {
    call.card = system::fetch_value<Card>(launcher_, static_cast<int>(peer), card_key);
    dial(call);
    call.first_tried = call.since;
  }
  const std::int64_t now = system::now_nanoseconds();
  pollfd watched{call.socket.get(), POLLOUT | POLLRDHUP, 0};
  if (::poll(&watched, 1, 0) <= 0) {
    if (now - call.first_tried > time_to_connect) fail_to_reach(peer, call, ETIMEDOUT);
    return {};
  }
  if (watched.revents == (POLLOUT | POLLRDHUP) ||
      (watched.revents == POLLOUT && now - call.since > time_to_greet / 2)) {
    dial(call);
    call.first_tried = call.since;
    return {};
  }
  const Greeting greeting{call.card.secret, static_cast<std::uint64_t>(launcher_.rank())};
  if (send(call.socket.get(), &greeting, sizeof greeting, MSG_NOSIGNAL) != sizeof greeting)
    fail_to_reach(peer, call, errno);
  return std::move(calls_.extract(peer).mapped().socket);
}

void Switchboard::fail_to_reach(PeerId peer, const Call& call, int error) const {
  throw std::runtime_error("cannot connect from " + text_of(card_.address) + " to rank " +
                           std::to_string(static_cast<int>(peer)) + " at " + text_of(call.card.address) + ": " +
                           std::strerror(error) +
                           ". Check the firewall, or set VERBATIM_TCP_INTERFACE to an interface that joins the hosts");
}

}  // namespace verbatim::transport::tcp
