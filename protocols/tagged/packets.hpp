// The packets of tagged messages. docs/protocols.md draws the exchanges.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "protocols/tagged/operations.hpp"
#include "protocols/transfer/buffers.hpp"

namespace verbatim::protocols {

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

inline constexpr std::uint32_t no_claim_word = ~std::uint32_t{0};

/// `offer`, `hybrid_offer` or `delivery`.
struct OfferPacket {
  Envelope envelope;
  std::uint64_t size = 0;
  Id send = Id::none;
  BufferDescriptor buffer{};
  std::uint64_t claim_start = 0;
  std::uint32_t claim_word = no_claim_word;
  std::uint16_t is_written = 0;      ///< A delivery whose data is all in the receiver's buffer already.
  std::uint16_t is_over_budget = 0;  ///< An offer that credit would have made needless.
  Id receive = Id::none;             ///< The advert that a delivery uses.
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
  BufferDescriptor buffer{};
};

/// The side that has a ring of staging memory lets the other move the message's bytes up to `limit` through it.
struct GrantPacket {
  Kind kind = Kind::grant;
  std::uint32_t to_sender = 0;
  Id id = Id::none;
  std::uint64_t limit = 0;
  std::uint64_t ring_address = 0;
  std::uint64_t ring_size = 0;
  RegionKey key{};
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
  BufferDescriptor buffer{};
};

/// `dropped`, `revoke`, `revoked`, or `relied`: the sender has begun to fill a guarded advert that its offer crossed.
struct AdvertNoticePacket {
  Kind kind{};
  std::uint32_t unused = 0;
  Id receive = Id::none;
};

/// `recall` asks the receiver to drop a message that no receive has matched, and `recalled` says that it has.
struct RecallPacket {
  Kind kind{};
  Context context{};
  std::int32_t tag = 0;
  std::uint32_t unused = 0;
  Id send = Id::none;
};

/// The checksum of each message whose envelope follows, until the next such packet.
struct ChecksumPacket {
  Kind kind = Kind::checksum;
  std::uint32_t unused = 0;
  std::uint64_t checksum = 0;
};

}  // namespace verbatim::protocols
