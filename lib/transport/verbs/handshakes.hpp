// The life of each reliable queue pair, of which a rank may have only so many.
//
// Both sides send the same greeting until each knows that the other's queue pair can receive, so it does not matter who
// begins, or if both do. The transport closes a connection in band. Its queue pairs go only once both sides have said
// that they are drained, since until then either may have to acknowledge a packet again.
#pragma once

#include <deque>
#include <unordered_map>

#include "lib/transport/verbs/datagrams.hpp"
#include "lib/transport/verbs/queue_pairs.hpp"

namespace verbatim::transport::verbs {

/// A connection on which we may send. The address lasts for good, and the queue pair until it is drained.
struct Link {
  const Address* peer;
  ibv_qp* queue_pair;
};

/// After this long with peers waiting, another connection is closed, idle or not.
inline constexpr std::int64_t longest_shortage = 50 * millisecond;

/// How many peers are ready for a slot and have none, and how many slots will come free as it is.
struct Shortage {
  std::size_t waiting = 0;
  std::size_t closing = 0;
  /// When the first of them began to wait.
  std::int64_t since = 0;
};

/// The connector's lock guards it. Only the connector's thread calls `receive` and `advance`.
class Handshakes {
 public:
  Handshakes(const Device& device, const QueuePairFactory& factory, Datagrams& datagrams, const Address& self,
             int ranks);

  void request(const Address& peer);
  /// A packet from the peer proves what its last greeting would have told us.
  void note_packet_from(int rank);
  void note_closing(int rank);
  void note_drained(int rank);

  void receive(const Datagram& datagram);
  /// Hands out free slots, and repeats what has had no answer. Returns the nanoseconds until more is due, if any is.
  std::optional<std::int64_t> advance();

  bool has_links() const { return !links_.empty(); }
  std::vector<Link> take_links() { return std::exchange(links_, {}); }
  /// Whether a closing connection has needed this rank to poll since the last call.
  bool take_need_to_poll() { return std::exchange(needs_poll_, false); }
  Shortage shortage() const;
  /// Whether the peer has still to say that it has had all of a connection that is drained here.
  bool is_draining(int rank) const;
  /// Null for a peer that was never connected.
  const Address* find_peer(int rank) const;
  const Address* find_owner(std::uint32_t queue_pair_number) const;

 private:
  /// In order, and round again. From `calling` on, the handshake holds a slot, which is a queue pair.
  enum class Stage : std::uint8_t { closed, waiting, calling, listening, open, closing, drained };

  struct Handshake {
    Address peer;
    Stage stage = Stage::closed;
    /// Whether the transport asked for the next connection before this one had gone.
    bool is_wanted_again = false;
    /// How many connections the two have closed. It tells a late datagram from a new one.
    std::uint32_t generation = 0;
    std::uint32_t peer_queue_pair = no_queue_pair;
    Owned<ibv_qp> queue_pair;
    std::int64_t waiting_since = 0;

    bool has_greeted_us() const { return peer_queue_pair != no_queue_pair; }
  };

  /// A datagram of ours that is repeated until the handshake moves on.
  struct Attempt {
    std::int64_t last_sent = 0;
    std::int64_t pause = 0;
    std::int64_t waited = 0;
  };

  Handshake& handshake_with(const Address& peer);
  void receive_greeting(Handshake& handshake, const Datagram& greeting);
  void receive_drained(Handshake& handshake, const Datagram& datagram);
  void wait_for_slot(Handshake& handshake);
  std::size_t calls_allowed() const;
  void hand_out_slots();
  void prepare_queue_pair(Handshake& handshake);
  void finish(Handshake& handshake);
  void release(Handshake& handshake);
  void repeat(Handshake& handshake, Attempt& attempt, std::int64_t now);
  void send(const Handshake& handshake, Datagram::Kind kind, bool wants_answer);

  const Device& device_;
  const QueuePairFactory& factory_;
  Datagrams& datagrams_;
  const Address& self_;
  int seconds_;

  std::unordered_map<int, Handshake> handshakes_;
  std::unordered_map<Handshake*, Attempt> attempts_;
  /// Our requests and peers' greetings, in the order in which they came.
  std::deque<Handshake*> waiting_;
  std::size_t free_slots_;
  std::vector<Link> links_;
  bool needs_poll_ = false;
};

}  // namespace verbatim::transport::verbs
