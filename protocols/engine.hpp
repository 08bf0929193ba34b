// The progress engine of one rank. It never blocks: its caller waits by calling `progress` until an operation is done.
// Each group of private functions is defined in the file that heads it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "protocols/matcher.hpp"
#include "protocols/observer.hpp"
#include "protocols/operations.hpp"
#include "protocols/packets.hpp"
#include "protocols/peer.hpp"
#include "protocols/selection.hpp"
#include "protocols/transport.hpp"

namespace verbatim::protocols {

struct EngineOptions {
  PeerId self{};
  std::size_t ranks = 1;
  std::vector<Transport*> transports;
  /// Which of `transports` reaches another rank.
  std::function<Transport&(PeerId)> transport_for;
  /// Nanoseconds on a monotonic clock.
  std::function<std::int64_t()> now;
  /// With any, no message takes the short paths, which tell nobody.
  std::vector<Observer*> observers;

  Preferences preferences;
  std::optional<std::size_t> eager_limit;
  std::optional<std::size_t> hybrid_limit;
  /// How much memory one peer's unexpected messages may take. All ranks have the same.
  std::size_t unexpected_share = 0;
  bool adverts = true;
  std::size_t advert_budget = 0;
  std::size_t advert_window = max_advert_window;
  /// Where the counters of envelopes and adverts start.
  std::uint64_t first_count = 0;
};

class Engine final : private Events {
 public:
  explicit Engine(EngineOptions options);
  ~Engine();

  /// Sends a standard-mode message if it can leave at once in one packet, so that it needs no `Send`.
  bool try_send_short(const Selector& to, int source_rank, const Buffer& buffer);
  void start(Send& send);
  void start(Receive& receive);

  /// The earliest unexpected message that such a receive would match.
  Arrival* probe(const Selector& selector) const { return matcher_.find_arrival(selector); }
  /// Keeps a probed message from matching anything but the receive that is later started on it.
  void set_aside(Arrival& arrival) { matcher_.forget(arrival); }
  void start(Receive& receive, Arrival& set_aside);

  /// The operation becomes done, now or later, and is then either `cancelled` or complete as usual.
  void cancel(Send& send);
  void cancel(Receive& receive);

  /// Does what can be done without waiting. Returns whether anything happened.
  bool progress();
  /// Whether every envelope has left, and this rank has finished its part in every matched message.
  bool is_quiet() const;
  /// Whether `progress` may have work even if no transport reports anything.
  bool has_work() const { return !busy_peers_.empty(); }

  /// Lives while the rank waits in a collective. Data from a peer that has run ahead is then likely to be for the next
  /// step, and is cheaper to leave with the transport than to copy aside.
  class InLockstep {
   public:
    explicit InLockstep(Engine& engine) : count_(++engine.waits_in_lockstep_) {}
    InLockstep(const InLockstep&) = delete;
    InLockstep& operator=(const InLockstep&) = delete;
    ~InLockstep() { --count_; }

   private:
    int& count_;
  };

  /// The last is for messages to oneself.
  const std::deque<Route>& routes() const { return routes_; }
  const Matcher& matcher() const { return matcher_; }
  /// Visits each send and receive that is not done, but for those whose last packet only waits for room.
  void for_each_pending(const std::function<void(const Operation&, Side)>& visit) const;

  /// What an unexpected message may cost its receiver, rounding and bookkeeping included.
  static constexpr std::int64_t charge_for(std::size_t size) { return static_cast<std::int64_t>(2 * size + 256); }

 private:
  /// Where packed bytes lie: in a packet, or in memory of this rank's.
  enum class Via { packet, memory };

  // engine.cpp
  Peer& peer_of(PeerId id) { return peers_[index_of(id)] ? *peers_[index_of(id)] : meet(id); }
  Peer& meet(PeerId id);
  void on_packet(PeerId from, std::span<const std::byte> bytes) override;
  bool is_early(PeerId from) override;
  void dispatch(Peer& peer, Kind kind, std::span<const std::byte> bytes);
  void mark_busy(Peer& peer);
  void advance(Peer& peer);
  void start_waiting_sends(Peer& peer);
  bool start_protocol(Peer& peer, Send& send);
  Receive* match(Peer& peer, const Envelope& envelope);
  Arrival& keep_unexpected(Peer& peer, const Envelope& envelope, std::size_t size);

  // control.cpp: small packets that are never refused
  template <class Packet>
  void send_control(Peer& peer, const Packet& packet, Ordering ordering = Ordering::among_packets) {
    send_control(peer, std::as_bytes(std::span(&packet, 1)), {}, ordering);
  }
  void send_control(Peer& peer, std::span<const std::byte> header, std::span<const std::byte> body, Ordering ordering);
  void complete_after_backlog(Peer& peer, Operation& operation);
  void flush_backlog(Peer& peer);
  void repay_credit(Peer& peer, std::size_t size);
  void on_credit(Peer& peer, const CreditPacket& packet);

  // self.cpp
  void send_to_self(Peer& self, Send& send);
  void receive_from_self(Receive& receive, Send& send, Protocol protocol);

  // eager.cpp
  bool start_eager(Peer& peer, Send& send);
  bool continue_eager(Peer& peer, Send& send);
  void on_eager(Peer& peer, const Envelope& envelope, std::span<const std::byte> data);
  void on_eager_start(Peer& peer, const EagerStartPacket& packet, std::span<const std::byte> data);
  void on_eager_data(Peer& peer, std::span<const std::byte> data);
  void store(const Receive& receive, std::size_t at, std::span<const std::byte> data, Via via);
  void receive_unexpected_eager(Peer& peer, Receive& receive, Arrival& arrival);
  void finish_eager(Peer& peer, Receive& receive, Id acknowledge);

  // hybrid.cpp
  bool start_hybrid(Peer& peer, Send& send);

  // sender_initiated.cpp
  void start_sender_initiated(Peer& peer, Send& send);
  void on_offer(Peer& peer, const OfferPacket& packet);
  void accept_offer(Inbound& inbound, Receive& receive);
  void invite(Inbound& inbound);
  void on_invite(Peer& peer, const InvitePacket& packet);

  // receiver_initiated.cpp
  bool start_receiver_initiated(Peer& peer, Send& send, const Advert& advert);
  void on_advert(Peer& peer, const AdvertPacket& packet);
  void on_delivery(Peer& peer, const OfferPacket& packet);

  // adverts.cpp: the receiver's half of the advert rule
  void consider_advert(Peer& peer);
  void advertise(Peer& peer);
  std::optional<std::uint64_t> oldest_rival_advert(const Peer& peer, const Receive& receive) const;
  void send_advert(Peer& peer, Receive& receive, std::uint64_t oldest);
  void discard_advert(Receive& receive);
  void waste_advert(Peer& peer, Receive& receive);
  void on_dropped(Peer& peer, Id id);

  // cancel.cpp
  void finish_cancel(Receive& receive);
  void on_revoke(Peer& peer, Id id);
  void on_revoked(Peer& peer, Id id);
  void guard_adverts(Peer& peer);
  void note_reliance(Peer& peer);
  void take_back_adverts(Peer& peer);

  // rendezvous.cpp: the life of the two sides of a message
  Outbound& make_outbound(Peer& peer, Send& send, Protocol protocol);
  void share_claim(Outbound& outbound);
  OfferPacket make_offer(Outbound& outbound, Kind kind);
  void send_offer(Outbound& outbound, const OfferPacket& packet);
  void aim(Outbound& outbound, Id receive, const Window& window);
  void begin_pushing(Outbound& outbound);
  void push(Peer& peer);
  bool should_write(Outbound& outbound);
  void finish_if_settled(Outbound& outbound);
  Inbound& make_inbound(Peer& peer);
  void read_offer(Inbound& inbound, const OfferPacket& packet);
  void attach(Inbound& inbound, Receive& receive);
  void bind(Inbound& inbound, Receive& receive);
  void begin_pulling(Inbound& inbound);
  void pull(Peer& peer);
  void settle(Inbound& inbound, std::size_t bytes);
  void destroy(Inbound& inbound);
  Inbound* find_inbound(const Peer& peer, Id id);
  Outbound* find_outbound(const Peer& peer, Id id);
  void on_moved(Peer& peer, const MovedPacket& packet);
  void on_done(Peer& peer, const DonePacket& packet);

  // pipeline.cpp: data through packets
  static std::size_t fragment_size(const Costs& costs, std::size_t message_size);
  bool stream(Outbound& outbound);
  void on_data(Peer& peer, const DataPacket& packet, std::span<const std::byte> data);

  // one_sided.cpp: data by reads and writes, gathered or scattered in place
  bool move_one_sidedly(Rendezvous& rendezvous);
  std::size_t post_piece(Rendezvous& rendezvous, std::size_t length, StagingLease staging);
  static bool is_split(const Rendezvous& rendezvous);
  bool take_over(Rendezvous& rendezvous);
  void announce_writes(Outbound& outbound);
  void on_transfer_done(Token token) override;

  // staging_ring.cpp: gather and scatter where the other side packs or unpacks by segment
  bool open_ring(Rendezvous& rendezvous);
  void grant(Rendezvous& rendezvous);
  void on_grant(Peer& peer, const GrantPacket& packet);
  void drain_ring(Inbound& inbound, std::size_t bytes);

  // windows.cpp: describing a buffer to the other side, with its layout for the direct scheme
  void expose(Rendezvous& rendezvous);
  WindowFields describe(Rendezvous& rendezvous);
  Window resolve(Peer& peer, const WindowFields& fields, std::size_t size);
  std::uint16_t share_layout(Peer& peer, const datatype::Layout& layout);
  void on_layout(Peer& peer, const LayoutPacket& packet, std::span<const std::byte> part);

  // whole.cpp
  void use_whole_copy(Operation& operation, Side side);
  void unpack_whole_copy(Receive& receive);

  // observation.cpp. The first three also take the steps of the whole scheme, so that one test skips both.
  void prepare(Send& send);
  void prepare(Receive& receive);
  void conclude(Receive& receive);
  void tell_sent(const Peer& peer, const Send& send, Protocol protocol, Scheme scheme);
  void tell_cancelled(const Operation& operation);
  void tell_transfer(const Operation& operation);
  void pack_observed(const Operation& send, std::size_t at, std::span<std::byte> packed, Via via);
  void unpack_observed(const Operation& receive, std::size_t at, std::span<const std::byte> packed, Via via);
  bool announce_checksum(Peer& peer, const Send& send);

  void pack(const Operation& send, std::size_t at, std::span<std::byte> packed, Via via) {
    if (is_observed_) [[unlikely]]
      return pack_observed(send, at, packed, via);
    send.buffer.pack(at, packed);
  }
  void unpack(const Operation& receive, std::size_t at, std::span<const std::byte> packed, Via via) {
    if (is_observed_) [[unlikely]]
      return unpack_observed(receive, at, packed, via);
    receive.buffer.unpack(at, packed);
  }

  const Preferences& preferences() const { return options_.preferences; }
  bool wants_whole_copy(const Operation& operation) const {
    return !operation.buffer.is_contiguous() && preferences().scheme == Scheme::whole;
  }

  std::vector<std::unique_ptr<Peer>> peers_;
  List<Peer> busy_peers_;
  bool something_happened_ = false;
  bool is_observed_;
  bool has_extra_steps_;  ///< Operations need `prepare` and `conclude`.
  int waits_in_lockstep_ = 0;
  Matcher matcher_;
  PostedList posted_for_any_peer_;
  EngineOptions options_;
  std::deque<Route> routes_;

  Pool<Arrival> arrivals_;
  BlockCache blocks_;
  Pool<Outbound> outbounds_;
  Pool<Inbound> inbounds_;
  Pool<Piece> pieces_;
  std::size_t unfinished_matches_ = 0;  ///< Receives that have matched, and wait for data.
  std::size_t pinned_by_adverts_ = 0;
  std::array<Range, max_transfer_ranges> local_ranges_;
  std::array<Range, max_transfer_ranges> remote_ranges_;
};

// The functions that every small message passes through are inline.

[[gnu::always_inline]] inline Receive* Engine::match(Peer& peer, const Envelope& envelope) {
  expect(envelope.tag >= 0, "a message has a negative tag");
  ++peer.seen;
  // The receive that goes may have been what kept a later one from being adverted.
  if (peer.has_held_back_adverts) [[unlikely]] {
    peer.should_advertise = true;
    mark_busy(peer);
  }
  return matcher_.take_receive({envelope.context, peer.id, envelope.tag}, peer.posted);
}

[[gnu::always_inline]] inline bool Engine::try_send_short(const Selector& to, int source_rank, const Buffer& buffer) {
  Peer* peer = peers_[index_of(to.peer)].get();
  const std::size_t size = buffer.size();
  if (!peer || size >= peer->short_limit || peer->credit < charge_for(size)) return false;
  // Nothing may overtake what waits in a busy peer's queues.
  if (busy_peers_.is_member(*peer)) return false;
  if (!buffer.is_contiguous() && preferences().scheme) return false;
  std::byte* space = peer->transport->reserve_packet(to.peer, sizeof(Envelope) + size);
  if (!space) return false;

  new (space) Envelope{Kind::eager, to.context, to.tag, source_rank};
  buffer.pack(0, {space + sizeof(Envelope), size});
  peer->transport->send_packet(to.peer, sizeof(Envelope) + size, Ordering::among_packets);
  peer->credit -= charge_for(size);
  peer->book.record(to.context, to.tag);
  peer->route->statistics.count(Protocol::eager, buffer.is_contiguous() ? Scheme::none : Scheme::pipeline, size);
  return true;
}

inline void Engine::start(Receive& receive) {
  if (Arrival* arrival = matcher_.find_arrival(receive.selector)) {
    matcher_.forget(*arrival);
    return start(receive, *arrival);
  }
  receive.done = receive.cancelled = false;
  if (has_extra_steps_) [[unlikely]]
    prepare(receive);
  if (receive.selector.peer == any_peer) return matcher_.post(receive, posted_for_any_peer_);
  Peer& peer = peer_of(receive.selector.peer);
  matcher_.post(receive, peer.posted);
  if (peer.is_worth_advert(receive)) consider_advert(peer);
}

}  // namespace verbatim::protocols
