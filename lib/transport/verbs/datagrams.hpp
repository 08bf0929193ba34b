#pragma once

#include <vector>

#include "lib/transport/verbs/completion_queue.hpp"
#include "lib/transport/verbs/opening.hpp"

namespace verbatim::transport::verbs {

/// The number 0 belongs to the subnet manager.
inline constexpr std::uint32_t no_queue_pair = 0;

inline constexpr std::int64_t millisecond = 1'000'000;
/// A datagram that gets no answer is repeated, after pauses that double.
inline constexpr std::int64_t first_pause = 20 * millisecond;
inline constexpr std::int64_t longest_pause = 500 * millisecond;

struct Datagram {
  enum Kind : std::uint8_t {
    greeting,   ///< Offers a queue pair to connect to.
    busy,       ///< The sender is alive, but cannot give the answer yet.
    drained,    ///< The sender has polled all that a closed connection had for it.
    interrupt,  ///< Asks the receiver to poll.
    probe,      ///< Asks whether the two ports reach each other.
    report,     ///< A probe that carries `opening`.
  };

  Address from;
  /// The secret in the receiver's address, which `send` fills in.
  std::uint64_t secret = 0;
  Kind kind = greeting;
  std::uint8_t wants_answer = 0;
  /// Whether `queue_pair` can receive yet.
  std::uint16_t is_listening = 0;
  /// Which of the two ranks' connections this is about, or which of the asker's probes.
  std::uint32_t generation = 0;
  /// The sender's end of the connection.
  std::uint32_t queue_pair = no_queue_pair;
  Opening opening{};
};
static_assert(sizeof(Datagram) <= 256, "a datagram must fit the smallest MTU");

/// An unreliable datagram queue pair, through which any rank can be greeted without a connection.
class Datagrams {
 public:
  explicit Datagrams(const Device& device);

  std::uint32_t queue_pair_number() const { return queue_pair_->qp_num; }
  /// Readable when `receive` may have something.
  int descriptor() const { return completions_.descriptor(); }

  /// Whether half the slots are free. The rest are kept for answers, and a freed slot makes the descriptor readable.
  bool has_spare_room() const;
  /// A datagram that cannot be sent now is lost, as it might be on the wire.
  void send(const Address& to, const Datagram& datagram);
  std::vector<Datagram> receive();

 private:
  struct Slot {
    ibv_grh routing_header;
    Datagram datagram;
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
