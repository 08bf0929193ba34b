#include "lib/transport/shm/kernel_copy.hpp"

#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <vector>

#include "lib/system/clock.hpp"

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

bool kernel_copy_is_cheap() {
  constexpr std::size_t size = 128 << 10;
  std::vector<std::byte> memory(2 * size);
  const Range local{reinterpret_cast<std::uintptr_t>(memory.data()), size};
  const Range remote{local.address + size, size};
  const pid_t self = getpid();
  std::int64_t by_kernel = INT64_MAX;
  std::int64_t by_memcpy = INT64_MAX;
  for (int trial = 0; trial < 64; ++trial) {
    const std::int64_t start = system::now_nanoseconds();
    if (kernel_copy(self, Access::read, {.local = {&local, 1}, .remote = {&remote, 1}}) != size) return false;
    const std::int64_t middle = system::now_nanoseconds();
    std::memcpy(memory.data(), memory.data() + size, size);
    by_memcpy = std::min(by_memcpy, system::now_nanoseconds() - middle);
    by_kernel = std::min(by_kernel, middle - start);
  }
  // A ring takes two copies, each slowed by lines that change cores. A wrong yes costs more than a wrong no.
  return 2 * by_kernel < 5 * by_memcpy;
}

ssize_t kernel_copy(pid_t process, Access access, const protocols::Transfer& transfer) {
  return (access == Access::read ? process_vm_readv : process_vm_writev)(
      process, reinterpret_cast<const iovec*>(transfer.local.data()), transfer.local.size(),
      reinterpret_cast<const iovec*>(transfer.remote.data()), transfer.remote.size(), 0);
}

}  // namespace verbatim::transport::shm
