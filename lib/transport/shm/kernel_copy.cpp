#include "lib/transport/shm/kernel_copy.hpp"

#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "datatype/kernels/bytes.hpp"
#include "datatype/range_lists.hpp"
#include "lib/system/clock.hpp"

namespace verbatim::transport::shm {

using protocols::Access;
using protocols::Range;

static_assert(sizeof(Range) == sizeof(iovec) && offsetof(Range, length) == offsetof(iovec, iov_len));
static_assert(protocols::max_transfer_ranges <= IOV_MAX);

namespace {

ssize_t call_kernel(pid_t process, Access access, std::span<const Range> local, std::span<const Range> remote) {
  return (access == Access::read ? process_vm_readv : process_vm_writev)(
      process, reinterpret_cast<const iovec*>(local.data()), local.size(),
      reinterpret_cast<const iovec*>(remote.data()), remote.size(), 0);
}

/// Copies a part through memory of ours that lies better. A stall would take five times as long as a plain copy.
ssize_t copy_by_detour(pid_t process, Access access, const protocols::Transfer& transfer) {
  constexpr std::size_t page = 4096, most = 128 << 10;
  // Only one thread is in the transport at a time.
  alignas(page) static std::array<std::byte, most + page> memory;
  std::byte* detour = memory.data() + (transfer.remote.front().address + page / 2) % page;
  const auto copy_own_side = [&](std::size_t size) {
    std::byte* place = detour;
    for (const Range range : datatype::leading(transfer.local, size)) {
      auto* own = reinterpret_cast<std::byte*>(range.address);
      // Unlike vectors, it writes whole lines without first reading them.
      datatype::copy_with(datatype::Copier::string_move, access == Access::read ? own : place,
                          access == Access::read ? place : own, range.length);
      place += range.length;
    }
  };
  const Range whole{reinterpret_cast<std::uintptr_t>(detour), std::min(datatype::total_length(transfer.local), most)};
  if (access == Access::write) copy_own_side(whole.length);
  // The kernel pins all the remote pages that it is given, whether it copies them or not.
  const ssize_t copied = call_kernel(process, access, {&whole, 1}, datatype::leading(transfer.remote, whole.length));
  if (access == Access::read && copied > 0) copy_own_side(copied);
  return copied;
}

}  // namespace

void admit_descendants_of(pid_t launcher) {
  // This fails where there is no Yama, and then nothing is needed. Everyone descends from process 1.
  if (launcher > 1) prctl(PR_SET_PTRACER, launcher);
}

bool can_copy(const ProcessCard& card) {
  system::Secret found{};
  const Range local{reinterpret_cast<std::uintptr_t>(&found), sizeof found};
  const Range remote{card.address, sizeof found};
  const auto works = [&](Access access) {
    return kernel_copy(card.process, access, {.local = {&local, 1}, .remote = {&remote, 1}}) == sizeof found;
  };
  return works(Access::read) && found == card.secret && works(Access::write);
}

bool is_under_memcheck() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  return preloaded && std::strstr(preloaded, "vgpreload_memcheck");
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
  const Range local = transfer.local.front(), remote = transfer.remote.front();
  const bool stalls = access == Access::read ? datatype::stalls_string_move(local.address, remote.address)
                                             : datatype::stalls_string_move(remote.address, local.address);
  if (stalls && std::min(local.length, remote.length) >= 2 << 10) return copy_by_detour(process, access, transfer);
  return call_kernel(process, access, transfer.local, transfer.remote);
}

}  // namespace verbatim::transport::shm
