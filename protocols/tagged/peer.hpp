// What the tagged protocols keep for each rank that this one has dealt with. Each concern has a part of its own.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>

#include "protocols/tagged/advert_book.hpp"
#include "protocols/tagged/adverts.hpp"
#include "protocols/tagged/core.hpp"
#include "protocols/tagged/eager.hpp"
#include "protocols/tagged/send_queue.hpp"

namespace verbatim::protocols {

/// It is scheduled as `Work` while anything waits in its queues, and a short send may not overtake that.
struct Peer final : Work {
  Peer(Core& rank_core, Connection& to, MessageRoute& own_route);

  const Costs& costs() const { return route.costs; }
  bool is_self() const { return transport == nullptr; }
  std::size_t fragment_for(std::size_t size) const { return fragment_size(costs(), sizeof(DataPacket), size); }
  std::span<std::atomic<std::uint64_t>> own_claim_words() const {
    return transport->claim_words(core.worker.directory().self());
  }
  std::atomic<std::uint64_t>& claim_word(std::uint32_t index) const;
  /// Notes that this rank is copying for this peer.
  void beat() const;
  /// Whether the peer has not helped for so long that this rank should go on alone.
  bool is_away(StallTimer& timer, bool was_at_work) const;
  Outbound* find_outbound(Id wanted) const;
  Inbound* find_inbound(Id wanted) const;

  void schedule() { core.worker.schedule(*this); }
  void advance() override;

  template <class Packet>
  void send_control(const Packet& packet, Ordering ordering = Ordering::among_packets) {
    connection.send(bytes_of_packet(packet), {}, ordering);
    if (connection.has_backlog()) schedule();
  }

  /// Each envelope from the peer comes here, in order. Returns the receive that it has taken, if any.
  [[gnu::always_inline]] Receive* match(const Envelope& envelope) {
    expect(envelope.tag >= 0, "a message has a negative tag");
    ++seen;
    adverts.on_match();
    return core.matcher.take_receive({envelope.context, id, envelope.tag}, posted);
  }
  Arrival& keep_unexpected(const Envelope& envelope, std::size_t size);
  void tell_of_message(Receive& receive, const Envelope& envelope, std::size_t size) const {
    receive.message = {envelope.source_rank, envelope.tag, size};
    receive.checksum = checksum;
  }
  void tell_sent(const Send& send, Protocol protocol, Scheme scheme) const {
    if (core.observers) [[unlikely]]
      core.observers.tell(&Observer::on_sent, send, {connection.route.name(), protocol, scheme});
  }

  Core& core;
  Connection& connection;
  MessageRoute& route;
  const PeerId id;
  Transport* const transport;
  std::size_t short_limit = 0;  ///< Messages below this size are eager, and fit one packet.

  // Matching
  std::uint64_t seen;
  PostedList posted;
  std::uint64_t checksum = 0;  ///< Of the peer's messages, until it announces another.

  SendQueue queue{*this};
  EagerStreams eager{*this};
  Adverts adverts;
  AdvertBook book;

  // Rendezvous with work to do, oldest first
  List<Outbound, Rendezvous> pushing;
  List<Inbound, Rendezvous> pulling;
  StallTimer waiting_for_room;
  StallTimer waiting_for_data;
};

}  // namespace verbatim::protocols
