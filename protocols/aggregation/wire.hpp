// The data plane's packets, and those of the control plane. All are little-endian, and begin with a `Header`.
#pragma once

#include <stdint.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

namespace verbatim::aggregation {

#include "protocols/aggregation/slot.h"

/// How a job behaves, from which its time follows for any share. All times are in seconds.
struct Profile {
  double round_trip = 0;   ///< With no queues. 0 until it has been measured.
  double transfer = 0;     ///< What a block takes however many slots there are.
  double computing = 0;    ///< The job's time outside the aggregator, for each block.
  double blocks_left = 0;  ///< 0 if it is not known.
  double deadline = 0;     ///< From now. 0 if there is none.
  double ordinary = 0;     ///< What a block takes without the aggregator. 0 until the job has had to do without.
};

/// Text that ends at its first zero, or fills the array.
template <std::size_t size>
struct Text {
  std::array<char, size> letters{};

  Text() = default;
  explicit Text(std::string_view text) { text.copy(letters.data(), size); }
  std::string_view view() const { return {letters.data(), strnlen(letters.data(), size)}; }
};
inline constexpr std::size_t longest_token = 128;
using Token = Text<longest_token>;
using JobName = Text<48>;

/// Registers a job, keeps it alive, or with `kind_leave` ends it. The aggregator keeps nothing that the next one does
/// not say again, so it may restart. The header's `round` numbers it, and the grant repeats that.
struct Report {
  Header header{};
  std::uint64_t nonce = 0;  ///< Tells a repeated registration from another job's.
  Token token{};
  JobName name{};
  Profile profile{};
};

/// The header has the job's number, secret and epoch.
struct Grant {
  enum Answer : std::uint32_t { granted, confirm, wrong_token, full };
  Header header{};
  Answer answer = granted;  ///< A new job must first confirm, by reporting with its secret.
  std::uint32_t slots = 0;
};

/// Asks for the first job whose number is at least the header's. The answer is the same packet, filled in, so that
/// nobody can use the aggregator to multiply traffic.
struct Status {
  Header header{};
  Token token{};
  Grant::Answer answer = Grant::granted;
  std::uint32_t all_slots = 0;
  /// The rest is 0 if there is no such job.
  std::uint32_t workers = 0;
  std::uint32_t slots = 0;
  JobName name{};
  double bytes_per_second = 0;
  double seconds_left = 0;  ///< As predicted. 0 if the job's work is not known.
  double deadline = 0;
};

inline Header header_of(PacketKind kind) {
  Header header{};
  header.magic = wire_magic;
  header.kind = kind;
  return header;
}

/// Empty unless the bytes are exactly one such packet.
template <class Packet>
std::optional<Packet> parse(std::span<const std::byte> bytes, PacketKind kind) {
  Header header{};
  if (bytes.size() != sizeof(Packet)) return std::nullopt;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.magic != wire_magic || header.kind != kind) return std::nullopt;
  std::optional<Packet> packet(std::in_place);
  std::memcpy(static_cast<void*>(&*packet), bytes.data(), sizeof(Packet));
  return packet;
}

template <class Packet>
std::span<const std::byte> bytes_of(const Packet& packet) {
  return std::as_bytes(std::span(&packet, 1));
}

}  // namespace verbatim::aggregation
