// Streams of packets on a processor whose prefetch for writing gains little on a line that it shares with the reader.
//
// Each of the writer's stores would wait in turn for the reader's copy to be dropped. So the reader evicts the
// writer's copy instead, by storing to each line that it has read. The next lap's prefetch then misses, and works.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/system/settings.hpp"
#include "lib/transport/shm/cells.hpp"

namespace verbatim::transport::shm {

/// Which packets of a stream are evicted. The stores would only slow larger ones.
struct Eviction {
  std::uint32_t largest = 0;
  /// Also those that lie in a slot or a cell, and not only those in the ring of bytes.
  bool covers_slots = false;
};

inline Eviction eviction_for(const system::ShmTuning& tuning) {
  if (tuning.has(system::ShmTuning::evict_all)) return {.largest = (32 << 10) + cache_line, .covers_slots = true};
  return {.largest = tuning.has(system::ShmTuning::evict) ? (4U << 10) - 1 : 0};
}

/// Comes before reading, so that the reader's own stores do not wait. The processor fetches the rest by itself.
[[gnu::always_inline]] inline void prepare_to_evict(std::span<std::byte> packet) {
  const std::size_t size = std::min<std::size_t>(packet.size(), 4 << 10);
  for (std::size_t at = 0; at < size; at += cache_line) __builtin_prefetch(&packet[at], 1);
}

/// Spoils the packet.
inline void evict(std::span<std::byte> packet) {
  for (std::size_t at = 0; at < packet.size(); at += cache_line) packet[at] = std::byte{};
}

}  // namespace verbatim::transport::shm
