// Streams of packets on a processor whose prefetch for writing does nothing to a line that it shares with the reader.
//
// Each of the writer's stores would wait in turn for the reader's copy to be dropped. So the reader evicts the
// writer's copy instead, by storing to each line that it has read. The next lap's prefetch then misses, and works.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "lib/transport/shm/cells.hpp"

namespace verbatim::transport::shm {

/// Larger packets are pieces of long messages, which the stores would only slow.
inline constexpr std::size_t largest_evicted = (32 << 10) + cache_line;

/// True on Zen 4, which is the part of its family that has AVX-512.
inline bool streams_need_eviction() {
#ifdef __x86_64__
  return __builtin_cpu_is("amdfam19h") && __builtin_cpu_supports("avx512f");
#else
  return false;
#endif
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
