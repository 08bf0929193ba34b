// The receiver's side of a rendezvous, from advert or envelope to completion, whichever protocol began it.
#pragma once

#include <cstdint>
#include <span>

#include "protocols/tagged/rendezvous.hpp"
#include "protocols/tagged/rendezvous_states.hpp"

namespace verbatim::protocols {

class Inbound final : public Rendezvous {
 public:
  Inbound(Peer& from, ReceiverState first) : Rendezvous(from, Side::receiver), state(first) {}

  void attach(Receive& posted);
  void read_offer(const OfferPacket& packet);
  /// Ties an offer or a delivery to the receive that matched it.
  void bind(Receive& matched);
  bool is_matched() const { return state.is(ReceiverState::receiving, ReceiverState::reading); }
  void begin_revoking();

  /// Takes on the reading of the whole message.
  void read_all();
  /// Lends the free part of the ring to the sender.
  void lend_ring();
  void begin_pulling();
  /// Moves what it can. Returns false if the messages behind it should wait.
  bool pull();

  // Each may end the message.
  void on_data(const DataPacket& packet, PacketBytes data);
  void on_written(std::size_t bytes);
  /// Notes that more bytes are in the receive's buffer, and completes it with the last.
  void settle(std::size_t bytes);
  /// Ends it without touching the receive.
  void discard();

  StateMachine<ReceiverState, receiver_transitions> state;
  Receive* receive = nullptr;
  bool is_hybrid = false;
  std::uint64_t advert_number = 0;
  std::size_t pinned = 0;  ///< What its advert counts against the budget.

 private:
  void on_posted(std::size_t bytes) override;
  void on_moved(std::size_t bytes) override;
  void on_activity() override;
  void unpack(std::size_t at, std::span<const std::byte> packed) override;
  void copy_mapped(const Buffer& from, const Buffer& to) override;
};

}  // namespace verbatim::protocols
