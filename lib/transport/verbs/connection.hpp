#pragma once

#include <algorithm>
#include <optional>

#include "lib/transport/verbs/device.hpp"
#include "lib/transport/verbs/wire.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport::verbs {

/// Holds a packet that is too large to go inline, until the adapter has sent it.
struct SendBuffer {
  std::byte* data = nullptr;
  SendBuffer* next = nullptr;
};

/// Our count of the requests in a send queue. Most are unsignalled, and their slots come free only when a later
/// signalled one completes, so the request that takes the last slot is always signalled. The counts wrap.
class SendQueueCount {
 public:
  SendQueueCount() = default;
  explicit SendQueueCount(std::uint32_t depth) : depth_(depth) { plan(); }

  std::uint32_t room() const { return depth_ - (posted_ - completed_); }
  bool may_skip_signal() const { return posted_ != must_signal_at_; }
  bool is_empty() const { return posted_ == completed_; }
  bool awaits_completion() const { return signalled_ != completed_; }
  std::uint32_t posted() const { return posted_; }
  bool ends_unsignalled() const { return posted_ != signalled_; }
  void add_unsignalled() { ++posted_; }

  /// Counts requests of which the last is signalled. Returns the mark to give to `complete`.
  std::uint32_t add_signalled(std::uint32_t requests) {
    signalled_ = posted_ += requests;
    plan();
    return posted_;
  }
  void complete(std::uint32_t mark) {
    completed_ = mark;
    plan();
  }

 private:
  void plan() {
    const std::uint32_t interval = std::max(depth_ / 4, 1U);
    must_signal_at_ = posted_ + std::clamp(room(), 1U, interval - (posted_ - signalled_)) - 1;
  }

  std::uint32_t posted_ = 0;
  std::uint32_t must_signal_at_ = 0;
  std::uint32_t signalled_ = 0;
  std::uint32_t completed_ = 0;
  std::uint32_t depth_ = 0;
};

/// A peer's share of our receive queue.
struct Grant {
  std::uint8_t credits = 0;
  /// Credits that were taken back, but that the peer may use until it has heard so.
  std::uint8_t recalled = 0;
  /// Packets that have spent a credit, and that count at two earlier times.
  std::uint32_t packets = 0;
  std::uint32_t packets_at_resize = 0;
  std::uint32_t packets_at_review = 0;
};

/// Our side of the traffic with one peer. As made, it allows nothing to be sent.
struct Connection {
  /// In order, and round again.
  enum Stage : std::uint8_t {
    closed,
    requested,
    open,
    last_call,   ///< It takes new work for `polls_left` more polls.
    closing,     ///< Only the close packet is still to be posted.
    close_sent,  ///< It receives until the peer has closed too.
  };

  bool takes_work() const { return stage == open || stage == last_call; }

  /// Null while it is closed or requested.
  ibv_qp* queue_pair = nullptr;
  protocols::PeerId peer{};

  // Sending. There is credit for a path while its count differs from its limit.
  SendQueueCount send_queue;
  std::uint16_t next_to_send = 0;
  std::uint8_t queue_sent = 0;
  std::uint8_t queue_limit = 0;
  std::uint8_t ring_sent = 0;
  std::uint8_t ring_limit = 0;
  RingPlace peer_ring;
  /// Null if the peer was never connected.
  const Address* address = nullptr;
  /// Those posted since the last signalled request.
  SendBuffer* unsignalled_buffers = nullptr;

  // Receiving.
  Feedback feedback;
  Feedback feedback_sent;
  std::uint16_t next_to_deliver = 0;
  Grant grant;
  bool owes_control = false;
  Control next_control;
  /// Small packets that came through the receive queue since this rank last slept, and when that was.
  std::uint32_t small_packets = 0;
  std::uint64_t small_packets_since = 0;
  std::optional<PinnedMemory> ring;

  // Closing.
  Stage stage = closed;
  bool has_peer_closed = false;
  int polls_left = 0;
  /// A sum of its counts, and when that was last seen to have changed.
  std::uint32_t activity = 0;
  std::int64_t last_active = 0;
};

}  // namespace verbatim::transport::verbs
