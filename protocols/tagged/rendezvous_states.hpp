// The life of a message that does not simply travel with its envelope, on each of its two sides.
#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "protocols/worker/packet.hpp"

namespace verbatim::protocols {

enum class SenderState {
  starting,   ///< The envelope has not left, or a synchronous eager message's data has not.
  offered,    ///< It waits to hear that a receive has matched.
  recalling,  ///< Likewise, but the program has cancelled it.
  moving,     ///< It knows its receive, and sends, writes or stages the data.
  draining,   ///< The receiver has all that it wants. This side's own writes may yet have to complete.
};

enum class ReceiverState {
  adverted,   ///< The receive is posted, and the sender has been told.
  revoking,   ///< Likewise, but the program has cancelled it.
  offered,    ///< The envelope has come, and no receive has matched it.
  receiving,  ///< It has matched, and the sender moves the data.
  reading,    ///< It has matched, and the sender must keep its memory until this side says "done".
};

/// Any state can also end the message.
inline constexpr std::array sender_transitions{
    std::pair{SenderState::starting, SenderState::offered},    // an offer has left
    std::pair{SenderState::starting, SenderState::moving},     // an advert was waiting
    std::pair{SenderState::offered, SenderState::moving},      // "invite", or an advert that crossed the offer
    std::pair{SenderState::offered, SenderState::draining},    // "done": the receiver read it all
    std::pair{SenderState::offered, SenderState::recalling},   // a cancel
    std::pair{SenderState::recalling, SenderState::moving},    // the cancel came too late
    std::pair{SenderState::recalling, SenderState::draining},  // likewise
    std::pair{SenderState::moving, SenderState::draining},     // "done": the receiver read a part
};

inline constexpr std::array receiver_transitions{
    std::pair{ReceiverState::adverted, ReceiverState::receiving},  // a delivery, or an offer that crossed the advert
    std::pair{ReceiverState::adverted, ReceiverState::revoking},   // a cancel
    std::pair{ReceiverState::revoking, ReceiverState::receiving},  // the cancel came too late
    std::pair{ReceiverState::offered, ReceiverState::receiving},   // a receive has matched
    std::pair{ReceiverState::receiving, ReceiverState::reading},   // its first read, or it wants no bytes
};

/// A state that changes only as its table allows.
template <class State, const auto& transitions>
class StateMachine {
 public:
  explicit StateMachine(State first) : state_(first) {}

  template <class... States>
  bool is(States... candidates) const {
    return ((state_ == candidates) || ...);
  }
  void enter(State next) {
    expect(std::ranges::find(transitions, std::pair{state_, next}) != transitions.end(),
           "a packet does not suit the state of its message");
    state_ = next;
  }

 private:
  State state_;
};

}  // namespace verbatim::protocols
