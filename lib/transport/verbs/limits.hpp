#pragma once

#include <infiniband/verbs.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>

namespace verbatim::transport::verbs {

inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
/// With less locked memory than this, large messages are copied.
inline constexpr std::size_t comfortable_lock_limit = 64U << 20U;

/// How many bytes this process may register.
std::size_t lockable_memory();
/// Whether drivers give this error when that is used up.
bool may_mean_lock_limit(int error);
/// What one rank's cache may keep pinned by default.
std::size_t share_of_host_memory(std::size_t ranks_on_host);

struct JobSize {
  int ranks = 1;
  /// These may all use the same adapter.
  std::size_t ranks_on_host = 1;
};

/// The sizes of queues and pools: what we would like, cut down to the adapter and to the locked-memory limit.
struct Limits {
  Limits(const ibv_device_attr& device, const ibv_port_attr& port, std::size_t lockable, JobSize job,
         std::optional<int> wanted_connections);

  std::uint32_t receive_buffers;
  /// How many of those go back to the adapter at a time.
  std::uint32_t receive_batch;
  std::uint32_t send_buffers;
  /// Reliable queue pairs that may exist at once.
  std::uint32_t connections;
  /// A credit lets a peer have one packet in the receive queue. A connection has from `first_credits` to
  /// `most_credits`, and all that they have beyond the first come out of the spare ones.
  std::uint8_t most_credits;
  std::uint8_t first_credits = 0;
  std::uint32_t spare_credits = 0;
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
  bool has_atomics;
  bool is_soft_roce;
};

}  // namespace verbatim::transport::verbs
