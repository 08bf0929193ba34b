// Sends and receives, as the engine's caller sees them. The caller owns each, and keeps it in place until it is done.
// It sets the selector and the buffer before every start.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "datatype/device_memory.hpp"
#include "protocols/worker/completion.hpp"
#include "protocols/worker/list.hpp"
#include "protocols/worker/pool.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::protocols {

using datatype::Buffer;

/// A space of messages that match only each other. The receiving rank chooses its number.
enum class Context : std::uint32_t {};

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

struct Operation : Completion {
  /// For a copy whose failure harms no other rank. The operation then goes on to its end without those bytes.
  [[gnu::always_inline]] void note_failure_of(auto copy) {
    try {
      copy();
    } catch (const datatype::DeviceError&) {
      has_failed = true;
    }
  }

  Selector selector;
  bool cancelled = false;
  bool has_failed = false;  ///< Its device could not copy its data. A send that has failed has sent nothing.
  Buffer buffer;
  const void* description;  ///< The caller's, for an observer to read as the operation starts.
};

class Outbound;

struct Send : Operation, Link<Send> {
  int source_rank;               ///< The sender's rank in its communicator, for the receiver's status.
  bool synchronous = false;      ///< Done only once a receive has matched it.
  bool is_packed_whole = false;  ///< It counts under that scheme.
  bool is_over_budget = false;   ///< It waits for its receive only because the receiver's budget is spent.
  std::uint64_t checksum = 0;    ///< Handed to the receive, if the engines are observed.
  Outbound* outbound = nullptr;
};

/// The lists that a posted receive or an unexpected message is in: by age, and by its selector with these wildcards.
struct ByAge;
template <bool has_any_source, bool has_any_tag>
struct ByPattern {
  static Selector key(const Selector& selector) {
    return {selector.context, has_any_source ? any_peer : selector.peer, has_any_tag ? any_tag : selector.tag};
  }
};
using BySelector = ByPattern<false, false>;
using ByTag = ByPattern<true, false>;
using BySource = ByPattern<false, true>;
using ByContext = ByPattern<true, true>;

class Inbound;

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
struct Arrival : Link<BySelector>, Link<ByTag>, Link<BySource>, Link<ByContext>, Link<ByAge> {
  Id id;
  Selector selector;
  MessageInfo message;
  std::uint64_t checksum;
  Bytes data;
  Id send = Id::none;           ///< The send that waits to hear of the match, if one does.
  bool is_over_budget = false;  ///< It waits only because this rank's budget is spent.
  Inbound* offer = nullptr;
  Send* own_send = nullptr;
};

}  // namespace verbatim::protocols
