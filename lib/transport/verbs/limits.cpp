#include "lib/transport/verbs/limits.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "lib/system/mapping.hpp"
#include "lib/transport/verbs/wire.hpp"

namespace verbatim::transport::verbs {
namespace {

constexpr std::uint32_t soft_roce_vendor = 0xffffff;
/// The locked memory of one send queue on mlx5.
constexpr std::size_t queue_pair_bytes = 64U << 10U;

template <class... Numbers>
std::uint32_t least(Numbers... numbers) {
  return static_cast<std::uint32_t>(std::min({static_cast<std::size_t>(numbers)...}));
}

/// CAP_IPC_LOCK counts only in the first user namespace, so the kernel is asked. Inaccessible pages take no memory.
bool may_exceed(std::size_t lock_limit) {
  const std::size_t size = lock_limit + system::page_size();
  void* pages = ::mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
  return pages != MAP_FAILED && ::munmap(pages, size) == 0;
}

/// A quarter of the adapter's queue pairs are left to other programs, and each rank has one for datagrams.
std::size_t share_of_queue_pairs(const ibv_device_attr& device, std::size_t ranks_on_host) {
  return std::max<std::size_t>(static_cast<std::size_t>(device.max_qp) / 4 * 3 / ranks_on_host, 1) - 1;
}

}  // namespace

std::size_t lockable_memory() {
  rlimit limit{};
  ::getrlimit(RLIMIT_MEMLOCK, &limit);
  return limit.rlim_cur == RLIM_INFINITY || may_exceed(limit.rlim_cur) ? unlimited : limit.rlim_cur;
}

bool may_mean_lock_limit(int error) { return error == ENOMEM || error == EPERM || error == EAGAIN; }

std::size_t share_of_host_memory(std::size_t ranks_on_host) {
  return ::sysconf(_SC_PHYS_PAGES) * system::page_size() / 2 / ranks_on_host;
}

// The shares of `lockable` leave three sixteenths for the driver's queues, which count against the same limit.
Limits::Limits(const ibv_device_attr& device, const ibv_port_attr& port, std::size_t lockable, JobSize job,
               std::optional<int> wanted_connections)
    : receive_buffers(least(job.ranks > 64 ? 1024 : 256, std::max<std::size_t>(lockable / 8 / buffer_size, 4),
                            device.max_srq_wr, device.max_cqe / 2)),
      receive_batch(std::clamp(receive_buffers / 4, 1U, 16U)),
      send_buffers(std::clamp(receive_buffers / 2, 2U, 128U)),
      // With fewer than two, a rank could not call one peer and answer another.
      connections(std::max(least(wanted_connections.value_or(256), share_of_queue_pairs(device, job.ranks_on_host),
                                 lockable / 16 * 3 / queue_pair_bytes, receive_buffers / 4),
                           2U)),
      most_credits(least(64, send_buffers)),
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
      has_atomics(device.atomic_cap != IBV_ATOMIC_NONE),
      is_soft_roce(device.vendor_id == soft_roce_vendor) {
  // Control packets need no credit, so a buffer for each peer is set aside. Unless all peers can have the most, half of
  // the others are spare.
  const std::uint32_t peers = least(connections, std::max(job.ranks - 1, 1));
  const std::uint32_t buffers = receive_buffers - least(receive_buffers, receive_batch + peers);
  const std::uint32_t share = buffers / peers;
  first_credits = share >= most_credits ? most_credits : std::max(share / 2, 2U);
  spare_credits = buffers - least(buffers, peers * first_credits);
}

}  // namespace verbatim::transport::verbs
