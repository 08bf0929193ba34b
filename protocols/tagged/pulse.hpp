// Shows the ranks of a host that this one is at work, though on another's message, and will come to theirs.
#pragma once

#include <atomic>
#include <cstdint>

#include "protocols/worker/transport.hpp"

namespace verbatim::protocols {

/// One of a rank's claim words. It holds when that rank last copied a part of a large message, and for whom.
class Pulse {
 public:
  explicit Pulse(std::atomic<std::uint64_t>& word) : word_(word) {}

  void beat(PeerId served, std::int64_t now) { word_.store(pack(served, now), std::memory_order_relaxed); }

  bool has_served_other_than(PeerId self, std::int64_t within, std::int64_t now) const {
    // The rank may have beaten since `now` was read.
    const auto age = static_cast<std::int64_t>(pack(self, now) - word_.load(std::memory_order_relaxed));
    return age % (1 << peer_bits) != 0 && age >> peer_bits < within && age >> peer_bits > -within;
  }

 private:
  static constexpr int peer_bits = 16;
  static std::uint64_t pack(PeerId peer, std::int64_t time) {
    return static_cast<std::uint64_t>(time) << peer_bits | index_of(peer) % (1U << peer_bits);
  }

  std::atomic<std::uint64_t>& word_;
};

}  // namespace verbatim::protocols
