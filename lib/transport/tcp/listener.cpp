#include "lib/transport/tcp/listener.hpp"

#include <cerrno>

#include "lib/system/clock.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::transport::tcp {

Listener::Listener(const Address& address, int ranks, Poller& poller)
    : poller_(poller), ranks_(ranks), card_{address, {}}, socket_(socket_for(address)) {
  socklen_t length = sizeof card_.address;
  if (!socket_ || bind(socket_.get(), &address.any, length) != 0 || listen(socket_.get(), SOMAXCONN) != 0 ||
      getsockname(socket_.get(), &card_.address.any, &length) != 0) {
    system::throw_errno("cannot listen on " + text_of(address));
  }
  card_.secret = system::random_secret();
  poller_.watch(socket_.get(), {Source::Kind::listener});
}

/// A few at a time, so that a crowd of strangers cannot use up the descriptors before any has been looked at.
void Listener::accept_some(std::int64_t now) {
  const system::StandardStreamGuard guard;
  for (int accepted = 0; accepted < 16; ++accepted) {
    system::Descriptor socket(accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (!socket && (errno == EMFILE || errno == ENFILE))
      system::throw_errno("cannot accept a connection; raise ulimit -Hn");
    if (!socket) break;
    poller_.watch(socket.get(), {Source::Kind::listener});
    callers_.push_back({std::move(socket), now});
  }
}

bool Listener::is_of_this_job(const Caller& caller) const {
  const Greeting& greeting = caller.greeting;
  // Both halves are always compared, so that the time taken tells nothing.
  const bool knows_secret = ((greeting.secret[0] ^ card_.secret[0]) | (greeting.secret[1] ^ card_.secret[1])) == 0;
  return caller.received == sizeof greeting && knows_secret && greeting.rank < ranks_;
}

void Listener::answer(const std::function<void(PeerId, system::Descriptor)>& admit) {
  constexpr std::int64_t time_to_greet = 4'000'000'000;
  const std::int64_t now = system::now_nanoseconds();
  accept_some(now);
  std::size_t waiting = callers_.size();
  callers_.remove_if([&](Caller& caller) {
    const int socket = caller.socket.get();
    const bool is_crowded_out = waiting-- > most_callers();
    const ssize_t got = recv(socket, reinterpret_cast<char*>(&caller.greeting) + caller.received,
                             sizeof(Greeting) - caller.received, 0);
    if (got > 0) caller.received += got;
    const bool is_open = got > 0 || (got < 0 && errno == EAGAIN);
    if (caller.received < sizeof(Greeting) && is_open && !is_crowded_out && now - caller.since < time_to_greet)
      return false;

    if (is_of_this_job(caller)) {
      // A failure shows when the link is read.
      send(socket, &welcome, sizeof welcome, MSG_NOSIGNAL);
      admit(PeerId{static_cast<int>(caller.greeting.rank)}, std::move(caller.socket));
    } else {
      poller_.forget(socket);
      // A rank that was too slow must learn of this, even if a forked child holds the socket too.
      shutdown(socket, SHUT_RDWR);
    }
    return true;
  });
  if (!callers_.empty()) poller_.set_alarm();
}

}  // namespace verbatim::transport::tcp
