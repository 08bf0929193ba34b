// The state of a message that does not simply travel with its envelope, on each of its two sides.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "protocols/list.hpp"
#include "protocols/operations.hpp"
#include "protocols/packets.hpp"
#include "protocols/selection.hpp"

namespace verbatim::protocols {

struct Peer;

/// Holds a transport's resource, if it got one, and gives it back.
template <class Resource, void (Transport::*give_back)(const Resource&)>
class Lease {
 public:
  Lease() = default;
  Lease(Transport& transport, std::optional<Resource> resource)
      : transport_(resource ? &transport : nullptr), resource_(resource.value_or(Resource{})) {}
  Lease(Lease&& other) noexcept : transport_(std::exchange(other.transport_, nullptr)), resource_(other.resource_) {}
  Lease& operator=(Lease&& other) noexcept {
    std::swap(transport_, other.transport_);
    std::swap(resource_, other.resource_);
    return *this;
  }
  ~Lease() {
    if (transport_) (transport_->*give_back)(resource_);
  }

  explicit operator bool() const { return transport_ != nullptr; }
  const Resource* operator->() const { return &resource_; }

 private:
  Transport* transport_ = nullptr;
  Resource resource_{};
};

using ExposureLease = Lease<Exposure, &Transport::withdraw>;
using StagingLease = Lease<Staging, &Transport::release_staging>;

/// The other side's buffer.
struct Window {
  Shape shape;
  Buffer buffer;  ///< In the other rank's address space.
  RemoteKey key{};
  std::shared_ptr<const datatype::Layout> layout;
  bool is_ring = false;  ///< Staging memory, through which the message passes round and round.
};

/// Some consecutive bytes of a message.
struct Chunk {
  std::size_t offset = 0;
  std::size_t length = 0;
};

/// Deals out each byte of a message once. If the two sides share its counter, either may take the next chunk.
/// A shared counter only rises from message to message, so a side that comes too late finds nothing left.
class Claim {
 public:
  void share(std::atomic<std::uint64_t>& counter, std::uint64_t start) {
    shared_ = &counter;
    start_ = start;
  }
  bool is_shared() const { return shared_ != nullptr; }
  std::uint64_t start() const { return start_; }

  std::size_t left(std::size_t size) const {
    return size - std::min(size, shared_ ? shared_->load(std::memory_order_relaxed) - start_ : taken_);
  }

  Chunk take(std::size_t most, std::size_t size) {
    if (!shared_) {
      const std::size_t length = std::min(most, size - taken_);
      return {std::exchange(taken_, taken_ + length), length};
    }
    std::uint64_t position = shared_->load(std::memory_order_relaxed);
    while (position - start_ < size) {
      const Chunk chunk{position - start_, std::min(most, size - (position - start_))};
      if (shared_->compare_exchange_weak(position, position + chunk.length, std::memory_order_relaxed)) return chunk;
    }
    return {};
  }

  /// Leaves nothing of a message of this size for the other side to take.
  void close(std::size_t size) { shared_->store(start_ + size, std::memory_order_relaxed); }

 private:
  std::atomic<std::uint64_t>* shared_ = nullptr;
  std::uint64_t start_ = 0;
  std::size_t taken_ = 0;
};

struct Rendezvous;

/// A read or a write that the transport has accepted.
struct Piece : Link<Piece> {
  Id id;
  Rendezvous* owner = nullptr;
  Chunk chunk;
  StagingLease staging;
  bool done = false;
};

/// How many segments of one message are in staging memory at once.
inline constexpr std::size_t pipeline_depth = 4;

/// What the two sides have in common. The link is for its peer's list of those with work to do.
struct Rendezvous : Link<Rendezvous> {
  explicit Rendezvous(Side own_side) : side(own_side) {}

  Id id = Id::none;
  Id partner = Id::none;  ///< The other side's id for this message.
  Side side;
  Peer* peer = nullptr;
  Buffer buffer;
  Shape shape;
  ExposureLease exposure;
  RemoteKey key{};  ///< For `buffer`, if it is reachable.
  Window remote;

  Plan plan;
  std::size_t size = 0;     ///< The bytes that cross: the message's, or fewer if the receive is shorter.
  std::size_t settled = 0;  ///< Those with which this side is finished.
  Claim claim;
  std::size_t next = 0;  ///< This side is to read or write the bytes from `next` up to `limit`.
  std::size_t limit = 0;
  List<Piece> pieces;
  std::size_t staged_pieces = 0;

  StagingLease ring;  ///< Lent to the other side, which reads or writes it.
  std::size_t ring_size = 0;
  std::size_t granted = 0;
};

struct Outbound : Rendezvous {
  Outbound() : Rendezvous(Side::sender) {}

  Send* send = nullptr;  ///< Null once a hybrid send has its copy.
  Protocol protocol = Protocol::sender;
  bool packed_whole = false;
  StagingLease copy;
  std::uint32_t claim_word = no_claim_word;
  bool is_invited = false;
  bool receiver_is_done = false;
  std::size_t unannounced = 0;  ///< Written, but the receiver has not been told.

  Scheme scheme() const { return packed_whole ? Scheme::whole : plan.scheme; }
};

struct Inbound : Rendezvous {
  Inbound() : Rendezvous(Side::receiver) {}

  Receive* receive = nullptr;
  bool is_matched = false;
  bool is_hybrid = false;
  bool sender_awaits_done = false;

  std::uint64_t advert_number = 0;
  std::size_t pinned = 0;  ///< What its advert counts against the budget.
  bool is_revoked = false;
};

/// The send or receive of a rendezvous that is moving data.
inline const Operation& operation_of(const Rendezvous& rendezvous) {
  if (rendezvous.side == Side::sender) return *static_cast<const Outbound&>(rendezvous).send;
  return *static_cast<const Inbound&>(rendezvous).receive;
}

}  // namespace verbatim::protocols
