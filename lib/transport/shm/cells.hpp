// Room for one packet each, which changes hands with the packet: its reader keeps it, for the next that it sends.
//
// The reader's cache already has those lines, while a ring's would first have to be taken from the other rank. So
// ranks that both send and receive pass a few warm cells around. One that only sends runs out, and uses its rings.
#pragma once

#include <cstddef>
#include <vector>

namespace verbatim::transport::shm {

inline constexpr std::size_t cache_line = 64;

class Cells {
 public:
  /// How many each rank has at first.
  static constexpr std::size_t dealt = 32;
  /// Larger packets are pieces of long streams, for which a ring is as fast and takes less of the cache.
  static constexpr std::size_t largest = (32 << 10) + cache_line;

  Cells() = default;
  Cells(std::byte* memory, std::size_t cell_size, std::size_t ranks) {
    held_.reserve(ranks * dealt);
    for (std::size_t index = dealt; index-- > 0;) held_.push_back(memory + index * cell_size);
  }

  /// The warmest, or null.
  std::byte* take() {
    if (held_.empty()) return nullptr;
    std::byte* cell = held_.back();
    held_.pop_back();
    return cell;
  }

  void keep(std::byte* cell) { held_.push_back(cell); }

 private:
  std::vector<std::byte*> held_;
};

}  // namespace verbatim::transport::shm
