#pragma once

#include <infiniband/verbs.h>

#include <cstddef>
#include <cstdint>
#include <limits>

namespace verbatim::transport::verbs {

inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
/// With less locked memory than this, large messages are copied.
inline constexpr std::size_t comfortable_lock_limit = 64U << 20U;

/// How many bytes this process may register.
std::size_t lockable_memory();

/// The sizes of queues and pools: what we would like, cut down to the adapter and to the locked-memory limit.
struct Limits {
  Limits(const ibv_device_attr& device, const ibv_port_attr& port, std::size_t lockable, int ranks);

  std::uint32_t receive_buffers;
  std::uint32_t send_buffers;
  /// How many packets one peer may have in the receive queue.
  std::uint8_t window;
  /// Requests in one connection's send queue.
  std::uint32_t send_depth;
  /// Signalled requests over all connections. With the receive buffers, they fill the completion queue.
  std::uint32_t receipts;
  std::uint32_t datagram_depth;
  std::uint32_t gather_entries;
  std::uint32_t scatter_entries;
  std::uint8_t reads_started;
  std::uint8_t reads_served;
  std::size_t message_bytes;
  std::size_t staging_bytes;
  std::size_t cache_bytes;
  std::size_t cache_entries;
  bool is_soft_roce;
};

}  // namespace verbatim::transport::verbs
