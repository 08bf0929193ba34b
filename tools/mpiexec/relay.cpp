#include "tools/mpiexec/relay.hpp"

#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <set>

#include "lib/system/text.hpp"

namespace verbatim::tools {
namespace {

bool has_ended(const OutputStream& stream) { return stream.descriptor() < 0; }

/// Whoever waits for the end of a pipe or a socket that the launcher held must not have to wait for the relay.
void close_all_but(const std::vector<OutputStream>& streams) {
  std::set<int> descriptors;
  std::error_code unknown;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unknown)) {
    descriptors.insert(system::parse_int(entry.path().filename().native()).value_or(-1));
  }
  for (const OutputStream& stream : streams) {
    descriptors.erase(stream.descriptor());
    descriptors.erase(stream.destination());
    descriptors.erase(stream.file());
  }
  for (const int descriptor : descriptors) ::close(descriptor);
}

void relay(std::vector<OutputStream> streams) {
  OutputQueue output;
  while (!streams.empty() || output.waiting_for()) {
    std::vector<pollfd> watched;
    watched.reserve(streams.size() + 1);
    for (const auto& stream : streams) watched.push_back({output.is_full() ? -1 : stream.descriptor(), POLLIN, 0});
    watched.push_back({output.waiting_for().value_or(-1), POLLOUT, 0});
    ::poll(watched.data(), watched.size(), -1);
    for (std::size_t index = 0; index < streams.size(); ++index) {
      if (watched[index].revents != 0) streams[index].read_into(output);
    }
    // As if the children wrote there themselves, only a pipe that has lost its reader gives them SIGPIPE.
    if (const std::optional<int> failed = output.write_some(); failed && errno == EPIPE) {
      std::erase_if(streams, [&](const OutputStream& stream) { return stream.destination() == failed; });
    }
    std::erase_if(streams, has_ended);
    for (const int destination : {STDOUT_FILENO, STDERR_FILENO}) {
      const bool is_fed = std::ranges::count(streams, destination, &OutputStream::destination) > 0;
      if (!is_fed && !output.waiting_for()) ::close(destination);
    }
  }
}

}  // namespace

bool start_relay(std::vector<OutputStream> streams, const sigset_t& signal_mask) {
  std::erase_if(streams, has_ended);
  if (streams.empty()) return true;
  const pid_t id = ::fork();
  if (id != 0) return id > 0;
  // The terminal's signals do not reach the children, and so must not reach their reader.
  ::setsid();
  ::signal(SIGPIPE, SIG_IGN);
  ::sigprocmask(SIG_SETMASK, &signal_mask, nullptr);
  close_all_but(streams);
  relay(std::move(streams));
  ::_exit(0);
}

}  // namespace verbatim::tools
