#pragma once

#include <cstddef>
#include <optional>

#include "protocols/tagged/packets.hpp"
#include "protocols/transfer/mover.hpp"
#include "protocols/transfer/staging_ring.hpp"

namespace verbatim::protocols {

struct Peer;

/// What the two sides of a message have in common. The link is for its peer's list of those with work to do.
class Rendezvous : public Link<Rendezvous>, public Mover {
 public:
  /// The other side lends its ring of staging memory, up to a new limit.
  void use_grant(const GrantPacket& packet);

  Id id = Id::none;
  Id partner = Id::none;  ///< The other side's id for this message.
  Peer& peer;
  Plan plan;
  std::size_t size = 0;  ///< The bytes that cross: the message's, or fewer if the receive is shorter.
  Claim claim;
  StagingRing ring;  ///< Lent to the other side, which reads or writes it.

 protected:
  Rendezvous(Peer& other, Side side);
  ~Rendezvous() = default;

  /// Whether the receiver reads one part while the sender writes another.
  bool is_split() const;
  /// Claims the next chunk to move alone, because the other side is away or the message is split. Returns false if
  /// there is none, or no way to.
  bool take_over();
  void send_grant(std::size_t length);

  std::size_t settled_ = 0;  ///< The bytes with which this side is finished.
  std::optional<Expectation> expectation_;

 private:
  Side side_;
};

}  // namespace verbatim::protocols
