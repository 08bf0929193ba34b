// The library's blocking system calls, in a program whose timer keeps interrupting them.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <thread>

#include "lib/runtime/trace_file.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/files.hpp"
#include "lib/system/pmi_client.hpp"
#include "lib/system/pmi_wire.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/timer.hpp"

namespace verbatim::tests {
namespace {

using namespace std::chrono_literals;
using system::Descriptor;

/// Time for a child to reach its system call, and be interrupted in it.
constexpr auto many_signals = 200ms;

pid_t start_interrupted(auto action) {
  std::fflush(nullptr);
  const pid_t child = fork();
  REQUIRE(child >= 0);
  if (child > 0) return child;
  interrupt_every(500);
  action();
  _exit(0);
}

int exit_status_of(pid_t child) {
  int status = 0;
  REQUIRE((waitpid(child, &status, 0) == child && WIFEXITED(status)));
  return WEXITSTATUS(status);
}

std::string path_of(const Descriptor& file) { return "/proc/self/fd/" + std::to_string(file.get()); }

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    REQUIRE(pipe(ends.data()) == 0);
    reading = Descriptor(ends[0]);
    writing = Descriptor(ends[1]);
  }
  Descriptor reading, writing;
};

TEST_CASE("a warning longer than its pipe arrives whole, despite signals") {
  const std::string message(1 << 20, 'x');
  Pipe errors;
  const pid_t child = start_interrupted([&] {
    dup2(errors.writing.get(), STDERR_FILENO);
    system::warn(message);
  });
  errors.writing = {};
  std::this_thread::sleep_for(many_signals);
  std::array<char, 4096> part{};
  std::string line;
  for (ssize_t got = 0; (got = read(errors.reading.get(), part.data(), part.size())) > 0;)
    line.append(part.data(), got);
  REQUIRE(exit_status_of(child) == 0);
  REQUIRE((line == "verbatim: " + message + '\n'));
}

TEST_CASE("unread output gets its two seconds, despite signals") {
  const Pipe output;
  REQUIRE(write(output.writing.get(), "x", 1) == 1);
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = start_interrupted([&] {
    dup2(output.writing.get(), STDOUT_FILENO);
    system::deliver_output();
  });
  REQUIRE(exit_status_of(child) == 0);
  REQUIRE((std::chrono::steady_clock::now() - start >= 2s));
}

TEST_CASE("a rank that aborts gives its launcher a second, despite signals") {
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  system::PmiChannel launcher{Descriptor(ends[0])};
  for (const char* reply :
       {"cmd=response_to_init", "cmd=my_kvsname kvsname=k", "cmd=get_result value=(vector,(0,1,1))"})
    REQUIRE(launcher.send(reply));
  const auto client = system::connect_pmi(system::pmi_connection_over(Descriptor(ends[1]), 0, 1));
  const auto start = std::chrono::steady_clock::now();
  const pid_t child = start_interrupted([&] {
    // It would first wait for the test's own output to be read.
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    client->abort(7);
  });
  REQUIRE(exit_status_of(child) == 7);
  REQUIRE((std::chrono::steady_clock::now() - start >= 1s));
}

TEST_CASE("a trace is not written while another rank holds its lock, despite signals") {
  const Descriptor file(memfd_create("trace", 0));
  REQUIRE(flock(file.get(), LOCK_EX) == 0);
  const auto alone = system::Launcher::connect(system::Settings::from_entries({}));
  const pid_t child = start_interrupted([&] { runtime::TraceFile(path_of(file), *alone, "{}").close(); });
  std::this_thread::sleep_for(many_signals);
  CHECK(system::read_file(path_of(file)).empty());
  REQUIRE(flock(file.get(), LOCK_UN) == 0);
  REQUIRE(exit_status_of(child) == 0);
  REQUIRE(system::read_file(path_of(file)) == "[{}\n]\n");
}

}  // namespace
}  // namespace verbatim::tests
