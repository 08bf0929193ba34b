// Room for one packet each, which changes hands with the packet: its reader keeps it, for the next that it sends.
//
// The reader's cache already has those lines, while a ring's would first have to be taken from the other rank. So
// ranks that both send and receive pass a few warm cells around. One that only sends runs out, and uses its rings.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <ranges>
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
      const std::size_t room = std::min(size, max_packet);
      for (std::size_t index = dealt; index-- > 0;) keep(memory + index * room, size);
      memory += dealt * room;
    }
  }

  bool has_one_for(std::size_t packet_size) { return held_for(packet_size).size() > kept_back_; }

  /// The warmest for a packet of this size, or null.
  std::byte* take(std::size_t packet_size) {
    if (!has_one_for(packet_size)) return nullptr;
    std::vector<Held>& held = held_for(packet_size);
    if (packet_size > sizes[0] && held.back().filled != packet_size) raise_one_filled_to(packet_size, held);
    std::byte* cell = held.back().cell;
    held.pop_back();
    return cell;
  }

  void stop_lending() { kept_back_ = SIZE_MAX; }

  void keep(std::byte* cell, std::size_t packet_size) { held_for(packet_size).push_back({cell, packet_size}); }

 private:
  struct Held {
    std::byte* cell;
    std::size_t filled;  ///< By its last packet. The lines past that stayed with whichever rank had them.
  };

  /// Programs repeat their sizes, so each cell can keep to one, and all the lines in use travel with it.
  [[gnu::noinline]] static void raise_one_filled_to(std::size_t size, std::vector<Held>& held) {
    const auto warmest = held | std::views::reverse | std::views::take(dealt);
    const auto found = std::ranges::find(warmest, size, &Held::filled);
    if (found != warmest.end()) std::ranges::rotate(warmest.begin(), found, found + 1);
  }

  std::vector<Held>& held_for(std::size_t size) { return held_[size <= sizes[0] ? 0 : size <= sizes[1] ? 1 : 2]; }

  std::array<std::vector<Held>, sizes.size()> held_;
  std::size_t kept_back_ = 0;
};

}  // namespace verbatim::transport::shm
