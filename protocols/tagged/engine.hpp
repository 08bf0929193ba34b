// Tagged messages: the worker's client that matches sends with receives. It starts operations, and hands each packet to
// its protocol. The caller makes progress on the worker until an operation is done.
#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "protocols/tagged/peer.hpp"
#include "protocols/tagged/whole.hpp"

namespace verbatim::protocols {

class Engine final : private Client {
 public:
  Engine(Transfers& transfers, EngineOptions options);
  ~Engine();

  /// Sends a standard-mode message if it can leave at once in one packet, so that it needs no `Send`.
  bool try_send_short(const Selector& to, int source_rank, const Buffer& buffer);
  void start(Send& send);
  void start(Receive& receive);

  /// The earliest unexpected message that such a receive would match.
  Arrival* probe(const Selector& selector) { return core_.matcher.find_arrival(selector); }
  /// Keeps a probed message from matching anything but the receive that is later started on it.
  void set_aside(Arrival& arrival) { core_.matcher.forget(arrival); }
  void start(Receive& receive, Arrival& set_aside);

  /// The operation becomes done, now or later, and is then either `cancelled` or complete as usual. That may need the
  /// peer's worker to make progress, but no call of its program.
  void cancel(Send& send);
  void cancel(Receive& receive);

  /// Whether every envelope has left, and this rank has finished its part in every matched message.
  bool is_quiet() const { return core_.unfinished_matches == 0 && core_.worker.is_quiet(); }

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

  /// In the order of the worker's.
  const std::deque<MessageRoute>& routes() const { return routes_; }
  const Matcher& matcher() const { return core_.matcher; }
  /// Visits each send and receive that is not done, but for those whose last packet only waits for room.
  void for_each_pending(const std::function<void(const Operation&, Side)>& visit) const;

 private:
  Peer& peer_of(PeerId id) { return peers_[index_of(id)] ? *peers_[index_of(id)] : meet(id); }
  Peer& meet(PeerId id);
  bool needs_preparing(const Operation& operation) const { return has_extra_steps_ || operation.buffer.is_on_device(); }
  bool goes_whole(const Buffer& buffer) const;
  /// Returns false if that has failed.
  bool prepare(Send& send);
  void prepare(Receive& receive);
  void on_packet(PeerId from, Kind kind, PacketBytes bytes) override;
  bool can_wait_for(PeerId from) override;

  std::vector<std::unique_ptr<Peer>> peers_;
  bool has_extra_steps_;  ///< Operations need `prepare`.
  int waits_in_lockstep_ = 0;
  std::deque<MessageRoute> routes_;
  WholeScheme whole_;
  Core core_;
};

// The functions that every small message passes through are inline.

[[gnu::always_inline]] inline bool Engine::try_send_short(const Selector& to, int source_rank, const Buffer& buffer) {
  Peer* peer = peers_[index_of(to.peer)].get();
  const std::size_t size = buffer.size();
  if (!peer || size >= peer->short_limit || !peer->connection.credit.covers(charge_for(size))) [[unlikely]]
    return false;
  if (Worker::is_scheduled(*peer)) [[unlikely]]
    return false;
  if (buffer.is_on_device() || (!buffer.is_contiguous() && core_.forced_scheme())) [[unlikely]]
    return false;
  std::byte* space = peer->transport->reserve_packet(to.peer, sizeof(Envelope) + size);
  if (!space) [[unlikely]]
    return false;

  new (space) Envelope{Kind::eager, to.context, to.tag, source_rank};
  buffer.pack(0, {space + sizeof(Envelope), size});
  peer->transport->send_packet(to.peer, sizeof(Envelope) + size, Ordering::among_packets);
  peer->connection.credit.spend(charge_for(size));
  peer->book.record(to.context, to.tag);
  peer->route.statistics.count(Protocol::eager, buffer.is_contiguous() ? Scheme::none : Scheme::pipeline, size);
  return true;
}

inline void Engine::start(Receive& receive) {
  if (Arrival* arrival = core_.matcher.find_arrival(receive.selector)) {
    core_.matcher.forget(*arrival);
    return start(receive, *arrival);
  }
  receive.done = receive.cancelled = receive.has_failed = false;
  if (needs_preparing(receive)) [[unlikely]]
    prepare(receive);
  if (receive.selector.peer == any_peer) return core_.matcher.post(receive, core_.posted_for_any_peer);
  Peer& peer = peer_of(receive.selector.peer);
  core_.matcher.post(receive, peer.posted);
  if (peer.adverts.is_worth_one(receive.buffer.size())) peer.adverts.consider();
}

}  // namespace verbatim::protocols
