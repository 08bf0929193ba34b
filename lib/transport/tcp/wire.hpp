// What travels on a connection: a greeting from the side that opened it, a welcome from the other, and behind
// each of those, frames.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "lib/system/descriptor_offer.hpp"
#include "lib/transport/tcp/address.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport::tcp {

using system::Secret;

/// What a rank publishes through the launcher. Only those who have read it can connect to that rank.
struct Card {
  Address address;
  Secret secret;
};
inline constexpr std::string_view card_key = "tcp";

struct Greeting {
  Secret secret;
  std::uint64_t rank;
};
/// Tells a caller that its frames will be read. Any other caller is dropped without a word.
inline constexpr std::byte welcome{0x96};

enum class FrameKind : std::uint32_t { packet, write, read, answer };

/// `length` bytes follow a packet's header, padded to a multiple of 8.
struct FrameHeader {
  FrameKind kind;
  std::uint32_t length;
};

/// A list of the receiver's `Range`s follows this, and then the `length` bytes of a write. Those of a read come back
/// behind the header of an answer.
struct AccessHeader {
  FrameHeader frame;
  protocols::RemoteKey key;
  std::uint64_t ranges;
};

inline constexpr std::size_t max_packet = (32 << 10) + 64;
inline constexpr std::size_t max_transfer = 4 << 20;

constexpr std::size_t padded(std::size_t length) { return (length + 7) & ~std::size_t{7}; }

}  // namespace verbatim::transport::tcp
