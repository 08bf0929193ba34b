#include "lib/system/errors.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace verbatim::system {

void throw_errno(const std::string& what) { throw std::system_error(errno, std::generic_category(), what); }

void warn(std::string_view message) {
  const std::string line = "verbatim: " + std::string(message) + '\n';
  while (::write(STDERR_FILENO, line.data(), line.size()) < 0 && errno == EINTR) {
  }
}

}  // namespace verbatim::system
