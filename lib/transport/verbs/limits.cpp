#include "lib/transport/verbs/limits.hpp"

#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "lib/transport/verbs/wire.hpp"

namespace verbatim::transport::verbs {
namespace {

constexpr std::uint32_t soft_roce_vendor = 0xffffff;

template <class... Numbers>
std::uint32_t least(Numbers... numbers) {
  return static_cast<std::uint32_t>(std::min({static_cast<std::size_t>(numbers)...}));
}

bool may_exceed_lock_limit() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  return ::syscall(SYS_capget, &header, sets.data()) == 0 && (sets[0].effective & CAP_TO_MASK(CAP_IPC_LOCK)) != 0;
}

}  // namespace

std::size_t lockable_memory() {
  rlimit limit{};
  ::getrlimit(RLIMIT_MEMLOCK, &limit);
  return limit.rlim_cur == RLIM_INFINITY || may_exceed_lock_limit() ? unlimited : limit.rlim_cur;
}

// The shares of `lockable` leave three sixteenths for the driver's queues, which count against the same limit.
Limits::Limits(const ibv_device_attr& device, const ibv_port_attr& port, std::size_t lockable, int ranks)
    : receive_buffers(least(ranks > 64 ? 1024 : 256, std::max<std::size_t>(lockable / 8 / buffer_size, 4),
                            device.max_srq_wr, device.max_cqe / 2)),
      send_buffers(std::clamp(receive_buffers / 2, 2U, 128U)),
      window(least(64, send_buffers)),
      send_depth(least(128, device.max_qp_wr)),
      receipts(least(1024, device.max_cqe - receive_buffers)),
      datagram_depth(least(64, receive_buffers, device.max_qp_wr)),
      // With mlx5's overhead of 192 bytes, 20 entries fill a request of 512.
      gather_entries(least(20, device.max_sge)),
      // Drivers that leave the limit for reads at 0 have none of their own.
      scatter_entries(device.max_sge_rd > 0 ? least(gather_entries, device.max_sge_rd) : gather_entries),
      reads_started(least(16, device.max_qp_init_rd_atom)),
      reads_served(least(16, device.max_qp_rd_atom)),
      message_bytes(least(1U << 30U, port.max_msg_sz)),
      staging_bytes(lockable / 4),
      cache_bytes(lockable / 8 * 3),
      cache_entries(least(4096, device.max_mr / 2)),
      is_soft_roce(device.vendor_id == soft_roce_vendor) {}

}  // namespace verbatim::transport::verbs
