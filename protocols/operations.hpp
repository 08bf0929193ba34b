// Sends and receives, as the engine's caller sees them. The caller owns each, and keeps it in place until it is done.
// It sets the selector and the buffer before every start.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "datatype/buffer.hpp"
#include "protocols/list.hpp"
#include "protocols/pool.hpp"
#include "protocols/transport.hpp"

namespace verbatim::protocols {

using datatype::Buffer;

/// A space of messages that match only each other. The receiving rank chooses its number.
enum class Context : std::uint32_t {};

inline constexpr PeerId any_peer{-1};
inline constexpr int any_tag = -2;

/// What a message is matched by. Only a receive may use the wildcards.
struct Selector {
  Context context;
  PeerId peer;
  int tag;

  bool operator==(const Selector&) const = default;
  bool has_wildcard() const { return peer == any_peer || tag == any_tag; }
  /// Whether one message could match both.
  bool overlaps(const Selector& other) const {
    return context == other.context && (peer == other.peer || peer == any_peer || other.peer == any_peer) &&
           (tag == other.tag || tag == any_tag || other.tag == any_tag);
  }
};

/// What a receive or a probe learns of a message.
struct MessageInfo {
  int source_rank;
  int tag;
  std::size_t size;  ///< As sent, which may be more than the receive holds.
};

/// The packed copy of a buffer under the `whole` scheme.
struct WholeCopy {
  Buffer original;
  Bytes packed;
};

struct Operation {
  Selector selector;
  bool done = false;
  bool cancelled = false;
  Buffer buffer;
  std::unique_ptr<WholeCopy> whole;

  const Buffer& callers_buffer() const { return whole ? whole->original : buffer; }
};

struct Send : Operation, Link<Send> {
  int source_rank;             ///< The sender's rank in its communicator, for the receiver's status.
  bool synchronous = false;    ///< Done only once a receive has matched it.
  std::uint64_t checksum = 0;  ///< Handed to the receive, if the engines are observed.
};

/// The two lists that a posted receive or an unexpected message is in.
struct BySelector;
struct ByAge;
struct Inbound;

/// Uses a message's data where it lies in a packet, which saves the copy into the receive's buffer.
class Sink {
 public:
  /// Returns false to have these bytes put in the buffer after all. Bytes that come another way go there unasked.
  virtual bool take(std::size_t at, std::span<const std::byte> data) = 0;

 protected:
  ~Sink() = default;
};

struct Receive : Operation, Link<BySelector>, Link<ByAge> {
  MessageInfo message;
  std::uint64_t checksum;
  std::uint64_t posting_number;
  Inbound* advert = nullptr;
  Sink* sink = nullptr;

  bool is_truncated() const { return message.size > buffer.size(); }
};

/// A message that came before its receive. Exactly one of `data`, `offer` and `own_send` holds or names its bytes.
struct Arrival : Link<BySelector>, Link<ByAge> {
  Id id;
  Selector selector;
  MessageInfo message;
  std::uint64_t checksum;
  Bytes data;
  Id acknowledge = Id::none;  ///< The synchronous send that waits to hear of the match.
  Inbound* offer = nullptr;
  Send* own_send = nullptr;
};

}  // namespace verbatim::protocols
