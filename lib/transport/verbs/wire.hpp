// A packet on a connection is its payload, padding to 8 bytes, and a trailer. It is sent to the peer's shared receive
// queue, with the sender's rank as immediate data, or written so that it ends where a slot of the peer's ring ends.
#pragma once

#include <cstddef>
#include <cstdint>

namespace verbatim::transport::verbs {

enum class PacketKind : std::uint8_t {
  none,    ///< An empty slot of a ring.
  engine,  ///< The payload is the progress engine's.
  control  ///< Needs no credit, and may be sent just for its feedback. The payload is a `Control`.
};

/// What the sender of a packet says about the traffic that it receives. The counts are totals, which wrap.
struct Feedback {
  /// How many packets may have been sent to its receive queue. This falls when it recalls credits.
  std::uint8_t queue_limit = 0;
  std::uint8_t ring_consumed = 0;
  /// Whether it is watching the ring.
  std::uint8_t ring_open = 0;
  /// The packet's last byte, and so the last to land in a ring.
  PacketKind kind = PacketKind::engine;
};

struct Trailer {
  std::uint16_t payload_size = 0;
  /// Merges the ring and the receive queue into one stream.
  std::uint16_t sequence = 0;
  Feedback feedback;
};
static_assert(sizeof(Trailer) == 8);

/// Where the peer may write small packets. The address is 0 while it has no ring.
struct RingPlace {
  std::uint64_t address = 0;
  std::uint64_t key = 0;
};

struct Control {
  RingPlace ring;
  /// The sender has lowered its limit, and wants to know when no packet beyond that is on its way.
  std::uint8_t recalls = 0;
  std::uint8_t acknowledges_recall = 0;
  /// This is the sender's last request on the connection.
  std::uint8_t closes = 0;
};

constexpr std::size_t wire_size(std::size_t payload_size) { return (payload_size + 7) / 8 * 8 + sizeof(Trailer); }

/// Holds 8 KiB of data with the engine's header and the trailer, in whole cache lines.
inline constexpr std::size_t buffer_size = 8192 + 128;
inline constexpr std::size_t ring_slot_size = 256;
inline constexpr std::size_t ring_slots = 64;
/// Divides the range of `ring_consumed`, so that a count names a slot.
static_assert(256 % ring_slots == 0);

}  // namespace verbatim::transport::verbs
