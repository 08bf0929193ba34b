#include "lib/system/descriptor.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>

#include "lib/system/errors.hpp"

namespace verbatim::system {

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0 || number > STDERR_FILENO) return;
  const bool closes_on_exec = (::fcntl(number, F_GETFD) & FD_CLOEXEC) != 0;
  number_ = ::fcntl(number, closes_on_exec ? F_DUPFD_CLOEXEC : F_DUPFD, STDERR_FILENO + 1);
  const int cause = errno;
  ::close(number);
  errno = cause;
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe (see ulimit -n)");
  reader = Descriptor(ends[0]);
  writer = Descriptor(ends[1]);
}

StandardStreamGuard::StandardStreamGuard() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) >= 0) continue;
    // A mere path can be neither read nor written. It gets the lowest free number.
    const int placeholder = ::open("/", O_PATH | O_CLOEXEC);
    if (placeholder > STDERR_FILENO) {
      ::close(placeholder);
    } else if (placeholder >= 0) {
      is_held_[placeholder] = true;
    }
  }
}

StandardStreamGuard::~StandardStreamGuard() {
  const int cause = errno;
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    // Another thread may have put a file of its own there since.
    if (is_held_[stream] && (::fcntl(stream, F_GETFL) & O_PATH) != 0) ::close(stream);
  }
  errno = cause;
}

void allow_more_descriptors(std::size_t count) {
  rlimit files{};
  if (::getrlimit(RLIMIT_NOFILE, &files) != 0) return;
  files.rlim_cur += std::min<rlim_t>(count, files.rlim_max - files.rlim_cur);
  ::setrlimit(RLIMIT_NOFILE, &files);
}

}  // namespace verbatim::system
