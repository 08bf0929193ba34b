#include "lib/transport/tcp/dialer.hpp"

#include <poll.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>
#include <system_error>

#include "lib/system/agreement.hpp"
#include "lib/system/clock.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::transport::tcp {
namespace {

constexpr std::int64_t millisecond = 1'000'000;
constexpr std::int64_t time_to_connect = 30'000 * millisecond;
/// Enough for a connection whose first segment is lost.
constexpr int milliseconds_to_reconnect = 2000;
/// A port that drops so many calls is not the rank's.
constexpr int most_drops = 10;

}  // namespace

Dialer::Dialer(const Address& own_address, system::Launcher& launcher, Poller& poller)
    : own_address_(own_address), launcher_(launcher), poller_(poller) {}

void Dialer::call(PeerId peer) {
  auto card = system::fetch_value<Card>(launcher_, static_cast<int>(peer), card_key);
  // The number of an interface means something only on its own host.
  if (card.address.any.sa_family == AF_INET6) card.address.v6.sin6_scope_id = own_address_.v6.sin6_scope_id;
  const Greeting greeting{card.secret, static_cast<std::uint64_t>(launcher_.rank())};
  const auto bytes = std::as_bytes(std::span(&greeting, 1));
  Call& call = calls_.emplace(peer, Call{peer, card.address, {bytes.begin(), bytes.end()}}).first->second;
  dial(call);
  greet_once_connected(call, 0);
}

void Dialer::dial(Call& call) {
  system::Descriptor socket = socket_for(call.address);
  if (!socket && (errno == EMFILE || errno == ENFILE))
    system::throw_errno("cannot make a TCP socket; raise ulimit -Hn");
  if (!socket || (connect(socket.get(), &call.address.any, sizeof call.address) != 0 && errno != EINPROGRESS)) {
    fail(call, std::strerror(errno));
  }
  poller_.watch(socket.get(), {Source::Kind::call, call.peer});
  call.stream.emplace(std::move(socket));
  call.dialled_at = system::now_nanoseconds();
  call.is_connected = false;
  wait_for_room(call, true);
  poller_.set_alarm();
}

void Dialer::redial(Call& call) {
  if (++call.drops == most_drops) fail(call, "the connection is dropped every time");
  poller_.forget(call.stream->descriptor());
  dial(call);
  // A rank that is seldom inside MPI would be too late with every greeting, so this once it waits for a round trip.
  greet_once_connected(call, milliseconds_to_reconnect);
}

void Dialer::greet_once_connected(Call& call, int milliseconds) {
  pollfd watched{call.stream->descriptor(), POLLOUT | POLLRDHUP, 0};
  const std::int64_t deadline = system::now_nanoseconds() + milliseconds * millisecond;
  // A signal ends a wait early, so the clock counts the time.
  while (::poll(&watched, 1, std::min(milliseconds, 10)) <= 0) {
    if (system::now_nanoseconds() >= deadline) return;
  }
  int error = 0;
  socklen_t length = sizeof error;
  getsockopt(watched.fd, SOL_SOCKET, SO_ERROR, &error, &length);
  if (error != 0 && error != ECONNRESET && error != EPIPE) fail(call, std::strerror(error));
  if (watched.revents != POLLOUT) return redial(call);
  call.is_connected = call.has_greeted = true;
  wait_for_room(call, false);
  write(call, call.unconfirmed);
}

void Dialer::write(Call& call, std::span<const std::byte> bytes) {
  try {
    if (!call.stream->send(bytes)) wait_for_room(call, true);
  } catch (const std::system_error&) {
    redial(call);
  }
}

void Dialer::wait_for_room(const Call& call, bool waits) {
  poller_.change(call.stream->descriptor(), {Source::Kind::call, call.peer}, waits);
}

void Dialer::cancel_unless_greeted(PeerId peer) {
  const auto found = calls_.find(peer);
  if (found == calls_.end() || found->second.has_greeted) return;
  poller_.forget(found->second.stream->descriptor());
  calls_.erase(found);
}

bool Dialer::has_room_for(PeerId peer, std::size_t size) {
  Call& call = calls_.at(peer);
  if (!call.is_connected) return false;
  if (call.stream->has_room_for(size)) return true;
  wait_for_room(call, true);
  return false;
}

void Dialer::send(PeerId peer, std::span<const std::byte> frame) {
  Call& call = calls_.at(peer);
  call.unconfirmed.insert(call.unconfirmed.end(), frame.begin(), frame.end());
  write(call, frame);
}

std::optional<Stream> Dialer::advance(PeerId peer) {
  const auto found = calls_.find(peer);
  // An earlier event of the same poll may have cancelled it.
  if (found == calls_.end()) return std::nullopt;
  Call& call = found->second;
  if (!call.is_connected) {
    greet_once_connected(call, 0);
    return std::nullopt;
  }
  std::byte reply{};
  const ssize_t got = recv(call.stream->descriptor(), &reply, sizeof reply, 0);
  if (got > 0 && reply != welcome) fail(call, "something other than Verbatim answers");
  if (got > 0) return std::move(calls_.extract(found).mapped().stream);
  if (got == 0 || errno != EAGAIN) {
    redial(call);
    return std::nullopt;
  }
  try {
    std::vector<Token> none;
    call.stream->flush(none);
    wait_for_room(call, !call.stream->is_flushed());
  } catch (const std::system_error&) {
    redial(call);
  }
  return std::nullopt;
}

void Dialer::check_deadlines() {
  for (auto& [peer, call] : calls_) {
    if (!call.is_connected) greet_once_connected(call, 0);
    if (call.is_connected) continue;
    if (system::now_nanoseconds() - call.dialled_at > time_to_connect) fail(call, std::strerror(ETIMEDOUT));
    poller_.set_alarm();
  }
}

void Dialer::fail(const Call& call, const std::string& cause) const {
  throw std::runtime_error("cannot connect from " + text_of(own_address_) + " to rank " +
                           std::to_string(index_of(call.peer)) + " at " + text_of(call.address) + ": " + cause +
                           ". Check the firewall, or set VERBATIM_TCP_INTERFACE to an interface that joins the hosts");
}

}  // namespace verbatim::transport::tcp
