// The eager protocol: the data travels with the envelope, and in further packets if one is too small.
#pragma once

#include <cstddef>

#include "protocols/tagged/packets.hpp"

namespace verbatim::protocols {

struct Peer;

/// The eager messages to and from one peer. In each direction at most one is under way.
class EagerStreams {
 public:
  explicit EagerStreams(Peer& peer) : peer_(peer) {}

  /// Each returns false if there was no room for all of the message.
  bool start(Send& send);
  bool resume(Send& send);
  bool is_sending() const { return out_.is_under_way(); }
  /// For the message that is being sent. If it is synchronous, it is recalled once its last packet has left.
  void cancel() { is_cancelled_ = true; }

  void on_message(const Envelope& envelope, PacketBytes data);
  void on_start(const EagerStartPacket& packet, PacketBytes data);
  void on_data(PacketBytes data);
  void receive_unexpected(Receive& receive, Arrival& arrival);
  /// The receive that the message under way goes to, if it has one.
  const Receive* receive() const { return receive_; }
  bool is_filling(const Arrival& arrival) const { return arrival_ == &arrival; }

 private:
  struct Position {
    std::size_t size = 0;
    std::size_t at = 0;
    bool is_under_way() const { return at < size; }
  };
  void finish(Receive& receive, Id acknowledge);

  Peer& peer_;
  Position out_;
  bool is_cancelled_ = false;
  Position in_;
  Id acknowledge_ = Id::none;
  Receive* receive_ = nullptr;
  Arrival* arrival_ = nullptr;
};

}  // namespace verbatim::protocols
