// What the engine keeps for each rank that it has dealt with.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "protocols/advert_book.hpp"
#include "protocols/matcher.hpp"
#include "protocols/rendezvous.hpp"
#include "protocols/statistics.hpp"

namespace verbatim::protocols {

/// A transport, with what the engine keeps about it.
struct Route {
  Transport* transport = nullptr;  ///< Null for messages to oneself.
  Costs costs;
  Statistics statistics;
  /// The first half of the claim words serve messages, and the second half guard adverts, one for each peer.
  std::vector<std::uint32_t> free_claim_words;
  std::uint32_t next_guard_word = 0;

  std::string_view name() const { return transport ? transport->name() : "self"; }
};

/// A control packet that found no room, or an operation that is done once everything before it has left.
struct Deferred {
  std::vector<std::byte> packet;
  Ordering ordering = Ordering::among_packets;
  Operation* completes = nullptr;
};

/// Tells a peer that is busy copying from one that has gone away.
class StallTimer {
 public:
  void restart() {
    is_restarted_ = true;
    was_at_work_ = !has_run_out_;
  }
  bool has_run_for(std::int64_t nanoseconds, std::int64_t now) {
    if (std::exchange(is_restarted_, false)) since_ = now;
    has_run_out_ = now - since_ >= nanoseconds;
    return has_run_out_;
  }
  /// Whether the peer itself ended the stall before this one.
  bool was_at_work() const { return was_at_work_; }

 private:
  bool is_restarted_ = true;
  bool has_run_out_ = true;
  bool was_at_work_ = false;
  std::int64_t since_ = 0;
};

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

/// The receiver's side of an `AdvertGuard`.
struct GuardedAdverts {
  AdvertGuard guard;
  std::uint32_t word = no_claim_word;
  std::uint32_t epoch = 0;
  std::uint32_t reliances_seen = 0;
  /// Set while the adverts are being taken back: those that the sender relied on must be matched first.
  std::optional<std::uint32_t> reliances_awaited;
};

/// Layouts that have travelled between two ranks. The rank that owns them chooses the slots.
struct LayoutSlots {
  static constexpr std::size_t count = 32;
  std::array<std::uint64_t, count> sent_ids{};
  std::size_t next_evicted = 0;
  std::array<std::shared_ptr<const datatype::Layout>, count> received;
  std::vector<std::byte> arriving;
};

/// An eager message of several packets, on its way out or in.
struct EagerProgress {
  std::size_t size = 0;
  std::size_t at = 0;
  Id acknowledge = Id::none;
  bool is_under_way() const { return at < size; }
};

/// The link is for the engine's list of peers with work to do.
struct Peer : Link<Peer> {
  Peer(PeerId peer_id, Route& peer_route, std::size_t advert_window, std::uint64_t first_count)
      : id(peer_id),
        transport(peer_route.transport),
        route(&peer_route),
        seen(first_count),
        next_advert_number(first_count),
        last_dropped_advert(first_count - 1),
        book(advert_window, first_count) {}

  const Costs& costs() const { return route->costs; }
  bool is_self() const { return transport == nullptr; }
  std::atomic<std::uint64_t>& claim_word(std::uint32_t index) const {
    const auto words = transport->claim_words(id);
    expect(index < words.size(), "a packet names no known claim word");
    return words[index];
  }
  bool is_worth_advert(const Receive& receive) const { return receive.buffer.size() >= min_advert; }

  PeerId id;
  Transport* transport;
  Route* route;

  // Sending
  std::size_t short_limit = 0;  ///< Messages below this size are eager, and fit one packet.
  std::int64_t credit = 0;      ///< What is left of our share of its budget for unexpected messages.
  std::list<Deferred> backlog;
  List<Send> waiting_sends;  ///< Their envelopes have not left, but for that of an eager message under way.
  EagerProgress eager_out;
  List<Outbound, Rendezvous> pushing;
  StallTimer waiting_for_room;

  // Receiving
  std::uint64_t seen;
  std::int64_t credit_owed = 0;
  PostedList posted;
  EagerProgress eager_in;
  Receive* eager_receive = nullptr;  ///< Where the eager message under way goes: here, or else to `eager_arrival`.
  Arrival* eager_arrival = nullptr;
  List<Inbound, Rendezvous> pulling;
  StallTimer waiting_for_data;

  // Adverts to it, and from it
  std::size_t min_advert = SIZE_MAX;  ///< The smallest receive that is worth an advert.
  std::uint64_t next_advert_number;
  std::uint64_t last_dropped_advert;  ///< As far as its reports have come.
  AdvertBackOff back_off;
  GuardedAdverts guarded;
  bool has_held_back_adverts = false;
  bool should_advertise = false;
  AdvertBook book;

  std::unique_ptr<LayoutSlots> layouts;
  std::uint64_t checksum_out = 0;  ///< The last that was announced to it.
  std::uint64_t checksum_in = 0;
};

}  // namespace verbatim::protocols
