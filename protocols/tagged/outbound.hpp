// The sender's side of a rendezvous, from envelope to completion, whichever protocol began it.
#pragma once

#include "protocols/tagged/choices.hpp"
#include "protocols/tagged/rendezvous.hpp"
#include "protocols/tagged/rendezvous_states.hpp"

namespace verbatim::protocols {

class Outbound final : public Rendezvous {
 public:
  Outbound(Peer& to, Send& message, Protocol chosen);
  ~Outbound();

  /// Lets the receiver take over chunks of the message, where the transport allows that.
  void share_claim();
  /// The send is complete from here on, and the receiver reads `copy`.
  void replace_send_by(Lease copy);

  OfferPacket make_offer(Kind kind);
  void send_offer(const OfferPacket& packet);
  /// Notes the receive that the message goes to.
  void aim(Id receive, const RemoteBuffer& buffer);
  /// Plans to copy straight into `remote`, if both buffers are on devices and this rank can map that one.
  bool try_map();
  /// Takes on the writing of the whole message.
  void write_all() { assign({0, size}, plan.mover_packs); }
  /// The envelope that is about to leave will tell the receiver of the writes so far.
  void forget_unannounced() { unannounced_ = 0; }
  /// Packs segments into the ring, and lends them to the receiver.
  void fill_ring();
  void begin_pushing();
  /// Moves what it can. Returns false if the messages behind it should wait. It may end the message.
  bool push();

  void cancel();

  // Each may end the message.
  void on_read_from_ring(std::size_t bytes);
  void on_done(const DonePacket& packet);
  void on_recalled();

  Scheme scheme() const { return is_packed_whole_ ? Scheme::whole : plan.scheme; }

  StateMachine<SenderState, sender_transitions> state{SenderState::starting};
  Send* send;  ///< Null once a hybrid send has its copy.
  const Protocol protocol;

 private:
  bool stream();
  bool should_write();
  void announce_writes();
  void finish_if_settled();

  void on_posted(std::size_t bytes) override;
  void on_moved(std::size_t bytes) override;
  void on_activity() override;
  void pack(std::size_t at, std::span<std::byte> packed) override;

  bool is_packed_whole_;
  std::uint32_t claim_word_ = no_claim_word;
  std::size_t unannounced_ = 0;  ///< Written, but the receiver has not been told.
};

}  // namespace verbatim::protocols
