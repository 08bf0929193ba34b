#include "lib/system/pmi_port.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <stdexcept>

#include "lib/system/processes.hpp"
#include "lib/system/text.hpp"

namespace verbatim::system {
namespace {

[[noreturn]] void fail_at_port(const std::string& address, const std::string& cause) {
  throw std::runtime_error("cannot join the launcher at PMI_PORT=" + address + ": " + cause +
                           ". Start the program with mpiexec, or unset PMI_PORT");
}

Descriptor connect_to_port(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  if (colon == std::string::npos) fail_at_port(address, "that is not HOST:PORT");
  addrinfo wanted{};
  wanted.ai_flags = AI_NUMERICSERV;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(address.substr(0, colon).c_str(), &address[colon + 1], &wanted, &first)) {
    fail_at_port(address, ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(first, ::freeaddrinfo);
  int cause = 0;
  for (const addrinfo* place = first; place != nullptr; place = place->ai_next) {
    Descriptor socket(::socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (socket && TEMP_FAILURE_RETRY(::connect(socket.get(), place->ai_addr, place->ai_addrlen)) == 0) {
      // A fetch can follow a barrier's request, which is not answered at once.
      const int on = 1;
      ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      return socket;
    }
    cause = errno;
  }
  fail_at_port(address, std::strerror(cause));
}

}  // namespace

PmiConnection call_pmi_port(const std::string& address, int id) {
  PmiChannel channel(connect_to_port(address), longest_pmi_reply);
  const auto expect = [&](std::string_view command) {
    std::optional<PmiLine> line;
    while (!(line = channel.next_line())) {
      pollfd watched{channel.descriptor(), POLLIN, 0};
      ::poll(&watched, 1, -1);
      if (!channel.receive()) fail_at_port(address, "it closed the connection");
    }
    if ((*line)["cmd"] != command) fail_at_port(address, "it answered \"" + line->text() + '"');
    return *line;
  };
  channel.send("cmd=initack pmiid=" + std::to_string(id));
  expect("initack");
  const int size = parse_int(expect("set")["size"]).value_or(0);
  const int rank = parse_int(expect("set")["rank"]).value_or(-1);
  if (rank < 0 || rank >= size) fail_at_port(address, "it gave no rank within a job");
  // Whether to print debugging output.
  expect("set");
  return {std::move(channel), rank, size, nearest_ancestor_without("PMI_PORT=" + address)};
}

}  // namespace verbatim::system
