#include "lib/system/descriptor.hpp"

#include <fcntl.h>

#include "tests/support/catch.hpp"

namespace verbatim::system {
namespace {

/// Closes standard input, which no test needs, and puts it back afterwards.
struct ClosedInput {
  ClosedInput() { ::close(STDIN_FILENO); }
  ClosedInput(const ClosedInput&) = delete;
  ClosedInput& operator=(const ClosedInput&) = delete;
  ~ClosedInput() { ::dup2(saved.get(), STDIN_FILENO); }
  static bool is_closed() { return ::fcntl(STDIN_FILENO, F_GETFD) < 0; }

  Descriptor saved{::dup(STDIN_FILENO)};
};

TEST_CASE("a descriptor leaves the place of a closed standard stream, and keeps its flag") {
  const ClosedInput input;
  const bool closes_on_exec = GENERATE(false, true);
  const Descriptor file(::open("/dev/null", O_RDONLY | (closes_on_exec ? O_CLOEXEC : 0)));
  CHECK(file.get() > STDERR_FILENO);
  CHECK(::fcntl(file.get(), F_GETFD) == (closes_on_exec ? FD_CLOEXEC : 0));
  CHECK(ClosedInput::is_closed());
}

TEST_CASE("a guard keeps others' descriptors from a closed standard stream, which stays unusable") {
  const ClosedInput input;
  {
    const StandardStreamGuard guard;
    const int foreign = ::open("/dev/null", O_RDONLY);
    CHECK(foreign > STDERR_FILENO);
    ::close(foreign);
    char byte = 0;
    const bool is_refused = ::read(STDIN_FILENO, &byte, 1) < 0 && errno == EBADF;
    CHECK(is_refused);
  }
  CHECK(ClosedInput::is_closed());
}

TEST_CASE("a guard leaves alone a stream that the program has opened meanwhile") {
  const ClosedInput input;
  {
    const StandardStreamGuard guard;
    ::dup2(Descriptor(::open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
  }
  CHECK(!ClosedInput::is_closed());
}

}  // namespace
}  // namespace verbatim::system
