#pragma once

#include <vector>

#include "lib/transport/verbs/completion_queue.hpp"

namespace verbatim::transport::verbs {

/// The one message of the handshake.
struct Greeting {
  Address from;
  /// The secret in the receiver's address.
  std::uint64_t secret = 0;
  /// The sender's end of the connection.
  std::uint32_t queue_pair = 0;
  /// Whether that end can receive yet.
  std::uint16_t is_listening = 0;
  /// Whether the sender has still to learn the same of the receiver's end.
  std::uint16_t wants_answer = 0;
};
static_assert(sizeof(Greeting) <= 256, "a datagram must fit the smallest MTU");

/// An unreliable datagram queue pair, through which any rank can be greeted without a connection.
class Datagrams {
 public:
  explicit Datagrams(const Device& device);

  std::uint32_t queue_pair_number() const { return queue_pair_->qp_num; }
  /// Readable when `receive` may have something.
  int descriptor() const { return completions_.descriptor(); }

  /// Whether half the slots are free. The rest are kept for answers, and a freed slot makes the descriptor readable.
  bool has_spare_room() const;
  /// A greeting that cannot be sent now is lost, as it might be on the wire.
  void send(const Address& to, const Greeting& greeting);
  std::vector<Greeting> receive();

 private:
  struct Slot {
    ibv_grh routing_header;
    Greeting greeting;
  };

  Slot& slot(std::size_t index) const { return reinterpret_cast<Slot*>(slots_.data())[index]; }
  void post_receive(std::size_t index);

  const Device& device_;
  std::uint32_t depth_;
  /// `depth_` slots to send from, then as many to receive in. A request's id is its slot's index.
  PinnedMemory slots_;
  /// The destination of each slot that is being sent.
  std::vector<Owned<ibv_ah>> destinations_;
  CompletionQueue completions_;
  Owned<ibv_qp> queue_pair_;
};

}  // namespace verbatim::transport::verbs
