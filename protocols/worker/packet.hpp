// What all packets have in common. Each begins with its kind, and is at least 16 bytes long.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string_view>

namespace verbatim::protocols {

enum class Kind : std::uint32_t {
  // Tagged messages. Each has exactly one envelope, of the first five kinds.
  eager,
  eager_start,
  offer,
  hybrid_offer,
  delivery,
  data,
  invite,
  grant,
  moved,
  done,
  advert,
  dropped,
  revoke,
  revoked,
  relied,
  recall,
  recalled,
  checksum,
  // Transfers
  layout,
  allocation,
  // Windows
  accumulate,
  fetched,
  posted,
  completed,
  locate,
  located,
  lock,
  // The worker's own
  credit,
  write,
  read,
  atomic,
  flush,
  reply,
  arrived,
  released,
};

inline constexpr std::array<std::string_view, 35> kind_names{
    "eager",  "eager_start", "offer",      "hybrid_offer", "delivery", "data",      "invite",  "grant",    "moved",
    "done",   "advert",      "dropped",    "revoke",       "revoked",  "relied",    "recall",  "recalled", "checksum",
    "layout", "allocation",  "accumulate", "fetched",      "posted",   "completed", "locate",  "located",  "lock",
    "credit", "write",       "read",       "atomic",       "flush",    "reply",     "arrived", "released"};
static_assert(kind_names.size() == static_cast<std::size_t>(Kind::released) + 1);

using PacketBytes = std::span<const std::byte>;

/// A packet that no correct peer would send.
class ProtocolError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline void expect(bool condition, const char* otherwise) {
  if (!condition) [[unlikely]]
    throw ProtocolError(otherwise);
}

template <class Packet>
Packet read_header(PacketBytes bytes) {
  expect(bytes.size() >= sizeof(Packet), "a packet is shorter than its header");
  Packet packet;
  std::memcpy(&packet, bytes.data(), sizeof packet);
  return packet;
}

template <class Packet>
PacketBytes bytes_of_packet(const Packet& packet) {
  return std::as_bytes(std::span(&packet, 1));
}

}  // namespace verbatim::protocols
