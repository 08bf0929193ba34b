#pragma once

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "lib/system/descriptor.hpp"
#include "lib/system/mapping.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {

/// Watches the pages with a second userfaultfd, as a program or its runtime may.
inline system::Descriptor watch_as_program(const system::Mapping& pages) {
  system::Descriptor faults(static_cast<int>(::syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY)));
  uffdio_api handshake{UFFD_API, 0, 0};
  REQUIRE(::ioctl(faults.get(), UFFDIO_API, &handshake) == 0);
  uffdio_register request{{reinterpret_cast<std::uintptr_t>(pages.data()), pages.size()}, UFFDIO_REGISTER_MODE_WP, 0};
  REQUIRE(::ioctl(faults.get(), UFFDIO_REGISTER, &request) == 0);
  return faults;
}

}  // namespace verbatim::tests
