#include "lib/transport/shm/kernel_copy.hpp"

#include <sys/prctl.h>
#include <sys/uio.h>

#include <climits>

namespace verbatim::transport::shm {

using protocols::Access;
using protocols::Range;

static_assert(sizeof(Range) == sizeof(iovec) && offsetof(Range, length) == offsetof(iovec, iov_len));
static_assert(protocols::max_transfer_ranges <= IOV_MAX);

void admit_descendants_of(pid_t launcher) {
  // This fails where there is no Yama, and then nothing is needed. Everyone descends from process 1.
  if (launcher > 1) prctl(PR_SET_PTRACER, launcher);
}

bool can_copy(pid_t process, std::uintptr_t spare_byte) {
  std::byte copy{};
  const Range local{reinterpret_cast<std::uintptr_t>(&copy), 1};
  const Range remote{spare_byte, 1};
  const protocols::Transfer transfer{.local = {&local, 1}, .remote = {&remote, 1}};
  return kernel_copy(process, Access::read, transfer) == 1 && kernel_copy(process, Access::write, transfer) == 1;
}

ssize_t kernel_copy(pid_t process, Access access, const protocols::Transfer& transfer) {
  return (access == Access::read ? process_vm_readv : process_vm_writev)(
      process, reinterpret_cast<const iovec*>(transfer.local.data()), transfer.local.size(),
      reinterpret_cast<const iovec*>(transfer.remote.data()), transfer.remote.size(), 0);
}

}  // namespace verbatim::transport::shm
