#include "lib/system/errors.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace verbatim::system {

void throw_errno(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

void warn(std::string_view message) {
  const std::string line = "verbatim: " + std::string(message) + '\n';
  while (::write(STDERR_FILENO, line.data(), line.size()) < 0 && errno == EINTR) {
  }
}

void deliver_output() {
  std::fflush(nullptr);
  const auto is_unread = [](int stream) {
    struct stat kind{};
    int bytes = 0;
    return ::fstat(stream, &kind) == 0 && S_ISFIFO(kind.st_mode) && ::ioctl(stream, FIONREAD, &bytes) == 0 && bytes > 0;
  };
  for (int waited = 0; waited < 2000 && (is_unread(STDOUT_FILENO) || is_unread(STDERR_FILENO)); ++waited)
    ::usleep(1000);
}

}  // namespace verbatim::system
