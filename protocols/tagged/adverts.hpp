// The receiver's half of the advert rule: which posted receives may be adverted, when that is worth it, and how to take
// an advert back. An adverted receive stays posted until it is certain that its sender will not write to it: from the
// advert guard where the transport allows one, and otherwise from the sender's acknowledgement.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "protocols/tagged/advert_guard.hpp"
#include "protocols/tagged/packets.hpp"

namespace verbatim::protocols {

struct Peer;

/// Each advert that goes unused doubles the number of receives that make none.
class AdvertBackOff {
 public:
  /// Called for each receive that is worth an advert.
  void on_receive() { quiet_for_ -= quiet_for_ > 0; }
  bool is_quiet() const { return quiet_for_ > 0; }
  void on_used() { quiet_for_ = penalty_ = 0; }
  void on_unused() { quiet_for_ = penalty_ = std::min(2 * penalty_ + 1, longest); }

 private:
  static constexpr int longest = 255;
  int quiet_for_ = 0;
  int penalty_ = 0;
};

/// The adverts to one peer.
class Adverts {
 public:
  Adverts(Peer& peer, std::size_t smallest, std::uint64_t first_count)
      : peer_(peer), smallest_(smallest), next_number_(first_count), last_dropped_(first_count - 1) {}

  bool is_worth_one(std::size_t size) const { return size >= smallest_; }
  /// Such a receive has just been posted.
  void consider();
  /// A receive has matched, which may have been what kept a later one from being adverted.
  void on_match() {
    if (has_held_back_) [[unlikely]]
      look_again();
  }
  void advance() {
    if (should_look_) advertise();
  }

  /// The receive's message did not use its advert.
  void waste(Receive& receive);
  void on_dropped(Id id);
  /// The sender has begun to fill an advert.
  void on_relied();

  /// The receive is posted, and has an advert.
  void revoke(Receive& receive);
  void on_revoked(Id id);

  AdvertBackOff back_off;

 private:
  bool is_backing_off() const;
  void look_again();
  void advertise();
  std::optional<std::uint64_t> oldest_rival(const Receive& receive) const;
  void send(Receive& receive, std::uint64_t oldest);
  void acquire_guard();
  void take_all_back();

  Peer& peer_;
  std::size_t smallest_;
  bool has_held_back_ = false;
  bool should_look_ = false;
  std::uint64_t next_number_;
  std::uint64_t last_dropped_;  ///< As far as the peer's reports have come.

  AdvertGuard guard_;
  std::uint32_t guard_word_ = no_claim_word;
  std::uint32_t epoch_ = 0;
  std::uint32_t uses_seen_ = 0;
  /// Set while the adverts are being taken back: those that the sender relied on must be matched first.
  std::optional<std::uint32_t> uses_awaited_;
};

struct Core;
/// Ends a posted receive that no sender can still write to.
void withdraw_receive(Core& core, Receive& receive);

}  // namespace verbatim::protocols
