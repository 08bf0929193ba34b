// Measures what MPI_Init costs one rank of a job of any size. A mock launcher answers for all other ranks with this
// rank's own values. It is the last rank, which waits for no other's report, and it answers its own probes.
#include <malloc.h>
#include <mpi.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <map>

#include "lib/system/pmi_wire.hpp"

namespace {

using namespace verbatim::system;

constexpr double most_per_peer = 256;

std::string answer(const PmiLine& request, int ranks) {
  static std::map<std::string, std::string> values;
  const std::string_view command = request["cmd"];
  const std::string key(request["key"].substr(request["key"].find('-') + 1));
  if (key == "PMI_process_mapping") return "cmd=get_result value=(vector,(0," + std::to_string(ranks) + ",1))";
  if (command == "get") return "cmd=get_result value=" + values[key];
  if (command == "put") values[key] = request["value"];
  static const std::map<std::string_view, std::string> replies{{"init", "response_to_init"},
                                                               {"get_my_kvsname", "my_kvsname kvsname=job"},
                                                               {"put", "put_result"},
                                                               {"barrier_in", "barrier_out"},
                                                               {"get_appnum", "appnum appnum=0"}};
  return "cmd=" + replies.at(command);
}

long kibibytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != field) {
  }
  long number = 0;
  status >> number;
  return number;
}

[[noreturn]] void be_rank(int socket, int rank, int ranks) {
  ::setenv("PMI_FD", std::to_string(socket).c_str(), 1);
  ::setenv("PMI_RANK", std::to_string(rank).c_str(), 1);
  ::setenv("PMI_SIZE", std::to_string(ranks).c_str(), 1);
  MPI_Init(nullptr, nullptr);
  // The heap counts whether it has been touched or not.
  const auto heap = ::mallinfo2();
  std::printf(
      "measured: one of %d ranks has a heap of %zu KiB, and %ld KiB of private memory of which %ld are pinned\n", ranks,
      (heap.uordblks + heap.hblkhd) / 1024, kibibytes("RssAnon:"), kibibytes("VmPin:"));
  std::fflush(stdout);
  ::dprintf(socket, "cmd=result bytes=%zu\n", heap.uordblks + heap.hblkhd);
  ::_exit(0);
}

/// Ends the rank at its first request with this command. Returns the bytes of a result.
double run_until(std::string_view command, int rank, int ranks) {
  std::array<int, 2> ends{};
  ::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  const pid_t child = ::fork();
  if (child == 0) be_rank(ends[1], rank, ranks);
  ::close(ends[1]);
  PmiChannel channel{Descriptor(ends[0])};
  for (pollfd watched{ends[0], POLLIN, 0}; ::poll(&watched, 1, -1) > 0 && channel.receive();) {
    while (const auto request = channel.next_line()) {
      if ((*request)["cmd"] == command) {
        ::kill(child, SIGKILL);
        ::waitpid(child, nullptr, 0);
        return command == "result" ? std::stod(std::string((*request)["bytes"])) : 0;
      }
      channel.send(answer(*request, ranks));
    }
  }
  throw std::runtime_error("the rank ended without a result");
}

double heap_bytes_with(int ranks) { return run_until("result", ranks - 1, ranks); }

}  // namespace

int main() {
  // The mock learns the values from the first of two ranks, and from a job of one.
  run_until("barrier_in", 0, 2);
  heap_bytes_with(1);
  heap_bytes_with(100);
  const double fewer = heap_bytes_with(10'000);
  const double per_peer = (heap_bytes_with(1'000'000) - fewer) / 990'000;
  std::printf("measured: a peer that was never contacted costs %.1f bytes\n", per_peer);
  return per_peer <= most_per_peer ? 0 : 1;
}
