// Opening connections, and closing them to make room for others.
//
// Each side ends its traffic with a signalled close packet. A side that has the peer's, and the completion of its own,
// is drained: it has polled all that the connection will ever give it. The next connection is made only when both
// sides are, so order holds across the two.
#include <map>

#include "lib/system/agreement.hpp"
#include "lib/system/clock.hpp"
#include "lib/transport/verbs/transport.hpp"

namespace verbatim::transport::verbs {
namespace {

/// A connection is idle once it has carried nothing for this long.
constexpr std::int64_t idle_time = millisecond;

/// Comparing counts now and then keeps clocks off the path of a packet.
void note_activity(Connection& connection, std::int64_t now) {
  const std::uint32_t activity = connection.send_queue.posted() + connection.next_to_deliver;
  const bool has_changed = std::exchange(connection.activity, activity) != activity;
  if (has_changed || connection.send_queue.awaits_completion()) connection.last_active = now;
}

}  // namespace

Address VerbsTransport::fetch_address(int rank) const {
  return system::fetch_value<Address>(launcher_, rank, address_key_);
}

// Inlined into `reserve_packet`, this would make every small send save registers.
[[gnu::noinline]] Connection& VerbsTransport::connection_to(PeerId peer) {
  Connection& connection = entry_for(peer);
  if (connection.stage != Connection::closed) return connection;
  connector_.request(connection.address != nullptr ? *connection.address : fetch_address(static_cast<int>(peer)));
  connection.stage = Connection::requested;
  return connection;
}

Connection& VerbsTransport::entry_for(PeerId peer) {
  Connection*& entry = peers_[index_of(peer)];
  if (entry == &stranger_) {
    entry = &connections_.emplace_back();
    entry->peer = peer;
  }
  return *entry;
}

bool VerbsTransport::take_news() {
  const Connector::News news = connector_.take_news();
  const std::int64_t now = system::now_nanoseconds();
  for (const Link& link : news.links) {
    Connection& connection = entry_for(PeerId{link.peer->rank});
    connection.stage = Connection::open;
    connection.queue_pair = link.queue_pair;
    connection.address = link.peer;
    connection.send_queue = SendQueueCount(device_.limits().send_depth);
    connection.queue_limit = link.peer->credits;
    connection.last_active = now;
    credits_.open(connection);
    open_.push_back(&connection);
    ++counters_.connections;
  }
  evict(news.shortage, now);
  return !news.links.empty();
}

void VerbsTransport::evict(Shortage shortage, std::int64_t now) {
  if (shortage.waiting == 0) return;
  // Busy connections tie, and then the one that was opened first goes first.
  std::multimap<std::int64_t, Connection*> candidates;
  for (Connection* connection : open_) {
    note_activity(*connection, now);
    if (connection->stage == Connection::open) candidates.emplace(connection->last_active, connection);
  }
  for (const auto& [last_active, victim] : candidates) {
    // All may be busy, or those that are closing may wait for peers that have stalled.
    const bool is_overdue = now - std::max(last_eviction_, shortage.since) >= longest_shortage;
    if (!is_overdue && (shortage.closing >= shortage.waiting || now - last_active < idle_time)) return;
    begin_closing(*victim);
    ++shortage.closing;
    last_eviction_ = now;
  }
}

void VerbsTransport::begin_closing(Connection& connection) {
  if (connection.stage != Connection::open) return;
  connection.stage = Connection::last_call;
  // Whoever asked for this connection tries again after a poll. Without that chance it might never get to send.
  connection.polls_left = 2;
  closing_.push_back(&connection);
  connector_.note_closing(static_cast<int>(connection.peer));
}

bool VerbsTransport::advance_closings() {
  bool progressed = false;
  std::erase_if(closing_, [&](Connection* connection) {
    if (connection->stage == Connection::last_call) {
      progressed = true;
      if (connection->polls_left-- > 0) return false;
      connection->stage = Connection::closing;
      connection->queue_limit = connection->queue_sent;
      owe_control(*connection);
    }
    if (connection->stage != Connection::close_sent || !connection->has_peer_closed ||
        !connection->send_queue.is_empty()) {
      return false;
    }
    retire(*connection);
    return progressed = true;
  });
  return progressed;
}

void VerbsTransport::retire(Connection& connection) {
  credits_.close(connection);
  std::erase(open_, &connection);
  may_add_rings_ |= std::erase(with_rings_, &connection) > 0;
  connection.ring.reset();
  Connection fresh;
  fresh.peer = connection.peer;
  fresh.address = connection.address;
  connection = std::move(fresh);
  connector_.note_drained(static_cast<int>(connection.peer));
  ++counters_.closed_connections;
}

}  // namespace verbatim::transport::verbs
