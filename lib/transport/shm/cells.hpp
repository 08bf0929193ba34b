// Room for one packet each, which changes hands with the packet: its reader keeps it, for the next that it sends.
//
// The reader's cache already has those lines, while a ring's would first have to be taken from the other rank. So
// ranks that both send and receive pass a few warm cells around. One that only sends runs out, and uses its rings.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

namespace verbatim::transport::shm {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t largest_packet = (64 << 10) + cache_line;

class Cells {
 public:
  /// How many of each size a rank has at first.
  static constexpr std::size_t dealt = 32;
  /// A packet takes only the smallest size that it fits. A short answer would otherwise bring back a large cell, most
  /// of whose lines the other rank still holds.
  static constexpr std::array sizes{(1 << 10) + cache_line, (8 << 10) + cache_line, largest_packet};

  /// For the cells that one rank is dealt.
  static std::size_t memory_for(std::size_t max_packet) {
    std::size_t total = 0;
    for (const std::size_t size : sizes) total += dealt * std::min(size, max_packet);
    return total;
  }

  Cells() = default;
  Cells(std::byte* memory, std::size_t max_packet, std::size_t ranks) {
    for (const std::size_t size : sizes) {
      held_for(size).reserve(ranks * dealt);
      for (std::size_t count = 0; count < dealt; ++count, memory += std::min(size, max_packet)) keep(memory, size);
    }
  }

  /// The warmest for a packet of this size, or null.
  std::byte* take(std::size_t packet_size) {
    std::vector<std::byte*>& held = held_for(packet_size);
    if (held.empty()) return nullptr;
    std::byte* cell = held.back();
    held.pop_back();
    return cell;
  }

  void keep(std::byte* cell, std::size_t packet_size) { held_for(packet_size).push_back(cell); }

 private:
  std::vector<std::byte*>& held_for(std::size_t size) { return held_[size <= sizes[0] ? 0 : size <= sizes[1] ? 1 : 2]; }

  std::array<std::vector<std::byte*>, sizes.size()> held_;
};

}  // namespace verbatim::transport::shm
