// The packets that engines exchange. Each begins with its kind. docs/protocols.md draws the exchanges.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string_view>

#include "protocols/choices.hpp"
#include "protocols/operations.hpp"
#include "protocols/selection.hpp"

namespace verbatim::protocols {

enum class Kind : std::uint32_t {
  // Envelopes: each message has exactly one.
  eager,
  eager_start,
  offer,
  hybrid_offer,
  delivery,
  // The rest.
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
  credit,
  layout,
  checksum,
};

inline constexpr std::array<std::string_view, 18> kind_names{
    "eager", "eager_start", "offer",   "hybrid_offer", "delivery", "data",   "invite", "grant",  "moved",
    "done",  "advert",      "dropped", "revoke",       "revoked",  "relied", "credit", "layout", "checksum"};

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
Packet read_header(std::span<const std::byte> bytes) {
  expect(bytes.size() >= sizeof(Packet), "a packet is shorter than its header");
  Packet packet;
  std::memcpy(&packet, bytes.data(), sizeof packet);
  return packet;
}

/// As a packet of its own, this is `eager`, and the whole message follows.
struct Envelope {
  Kind kind;
  Context context;
  std::int32_t tag;
  std::int32_t source_rank;
};

/// An eager message that is synchronous, or that goes on in `data` packets. Its first bytes follow.
struct EagerStartPacket {
  Envelope envelope;
  std::uint64_t size;
  Id acknowledge;
};

/// A buffer, described to the other side.
struct WindowFields {
  static constexpr std::uint8_t contiguous = 1, reachable = 2, has_sink = 4;

  std::uint64_t address = 0;
  RemoteKey key{};
  std::uint64_t offset = 0;  ///< Into the layout's packed stream.
  std::uint32_t mean_block = 0;
  std::uint16_t flags = 0;
  std::uint16_t layout_slot = 0;
};

inline constexpr std::uint32_t no_claim_word = ~std::uint32_t{0};

/// `offer`, `hybrid_offer` or `delivery`.
struct OfferPacket {
  Envelope envelope;
  std::uint64_t size = 0;
  Id send = Id::none;
  WindowFields window{};
  std::uint64_t claim_start = 0;
  std::uint32_t claim_word = no_claim_word;
  std::uint32_t is_written = 0;  ///< A delivery whose data is all in the receiver's buffer already.
  Id receive = Id::none;         ///< The advert that a delivery uses.
};

/// Bytes of a matched message, or with no `receive`, of the eager message under way. They follow the header.
struct DataPacket {
  Kind kind = Kind::data;
  std::uint32_t unused = 0;
  Id receive = Id::none;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

/// The receiver has matched an offer, and wants the sender to move or stage `size` bytes.
struct InvitePacket {
  Kind kind = Kind::invite;
  Path path{};
  Scheme scheme{};
  std::uint16_t unused = 0;
  Id send = Id::none;
  Id receive = Id::none;
  std::uint64_t size = 0;
  WindowFields window{};
};

/// The side that has a ring of staging memory lets the other move the message's bytes up to `limit` through it.
struct GrantPacket {
  Kind kind = Kind::grant;
  std::uint32_t to_sender = 0;
  Id id = Id::none;
  std::uint64_t limit = 0;
  std::uint64_t ring_address = 0;
  std::uint64_t ring_size = 0;
  RemoteKey key{};
};

/// So many more bytes have been written, or read from a ring.
struct MovedPacket {
  Kind kind = Kind::moved;
  std::uint32_t to_sender = 0;
  Id id = Id::none;
  std::uint64_t length = 0;
};

/// The receiver has all it wants of a message, and will not read the sender's memory again.
struct DonePacket {
  Kind kind = Kind::done;
  Scheme scheme = Scheme::none;
  std::array<std::uint8_t, 3> unused{};
  Id send = Id::none;
};

struct AdvertPacket {
  Kind kind = Kind::advert;
  Context context{};
  std::int32_t tag = 0;
  std::uint32_t guard_word = no_claim_word;
  std::uint64_t epoch = 0;
  Id receive = Id::none;
  std::uint64_t number = 0;  ///< Rises with each advert to one peer.
  std::uint64_t oldest = 0;  ///< The least number among this advert and those that could take a message before it.
  std::uint64_t seen = 0;    ///< How many of the peer's envelopes had been matched or queued.
  std::uint64_t capacity = 0;
  WindowFields window{};
};

/// `dropped`, `revoke`, `revoked`, or `relied`: the sender has begun to fill a guarded advert that its offer crossed.
struct AdvertNoticePacket {
  Kind kind{};
  std::uint32_t unused = 0;
  Id receive = Id::none;
};

/// The receiver has freed this much of its budget for unexpected messages.
struct CreditPacket {
  Kind kind = Kind::credit;
  std::uint32_t unused = 0;
  std::uint64_t bytes = 0;
};

/// The next part of a serialised layout, which follows the header.
struct LayoutPacket {
  Kind kind = Kind::layout;
  std::uint32_t slot = 0;
  std::uint64_t size = 0;
};

/// The checksum of each message whose envelope follows, until the next such packet.
struct ChecksumPacket {
  Kind kind = Kind::checksum;
  std::uint32_t unused = 0;
  std::uint64_t checksum = 0;
};

}  // namespace verbatim::protocols
