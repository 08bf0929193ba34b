#include "lib/system/errors.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "lib/system/clock.hpp"
#include "lib/system/files.hpp"

namespace verbatim::system {

void throw_errno(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

void warn(std::string_view message) { write_all(STDERR_FILENO, "verbatim: " + std::string(message) + '\n'); }

void deliver_output() {
  std::fflush(nullptr);
  const auto is_unread = [](int stream) {
    struct stat kind{};
    int bytes = 0;
    return ::fstat(stream, &kind) == 0 && S_ISFIFO(kind.st_mode) && ::ioctl(stream, FIONREAD, &bytes) == 0 && bytes > 0;
  };
  // A signal ends a sleep early, so the clock counts the time.
  const std::int64_t deadline = now_nanoseconds() + 2'000'000'000;
  while (now_nanoseconds() < deadline && (is_unread(STDOUT_FILENO) || is_unread(STDERR_FILENO))) ::usleep(1000);
}

}  // namespace verbatim::system
