// Connects ranks on first use. Both sides send the same greeting until each knows that the other's queue pair can
// receive, so it does not matter who begins, or if both do. A thread does this, so that a rank answers while its
// program computes, and silence means that the peer cannot be reached. The thread also watches the adapter's events.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "lib/system/service_thread.hpp"
#include "lib/transport/verbs/datagrams.hpp"
#include "lib/transport/verbs/queue_pairs.hpp"

namespace verbatim::transport::verbs {

class Connector {
 public:
  /// A connection on which we may send. Both pointers last as long as the connector.
  struct Link {
    const Address* peer;
    ibv_qp* queue_pair;
  };

  Connector(const Device& device, const QueuePairFactory& factory, int rank, int ranks);

  const Address& self() const { return self_; }

  void request(const Address& peer);
  /// A packet from the peer proves what its last greeting would have told us.
  void note_packet_from(int rank);

  /// Whether `take_links` has something to return or to throw. The descriptor is readable meanwhile.
  bool has_news() const { return has_news_.load(std::memory_order_relaxed); }
  int news_descriptor() const { return news_.descriptor(); }
  /// Each link is returned once. Throws the fault that stopped the thread, if there was one.
  std::vector<Link> take_links();

  /// Such as "the connection from rank 0 (…) to rank 1 (…)", for the messages of faults.
  std::string describe_connection(std::uint32_t queue_pair_number);

 private:
  struct Handshake {
    Address peer;
    Owned<ibv_qp> queue_pair;
    bool is_listening = false;
    bool is_done = false;
  };

  /// A greeting of ours that wants an answer.
  struct Attempt {
    std::int64_t last_sent = 0;
    std::int64_t pause = 0;
    std::int64_t waited = 0;
  };

  void run(int stop);
  void answer(const Greeting& greeting);
  /// Returns the milliseconds until the next is due, or -1.
  int repeat_greetings();
  void greet(Handshake& handshake);
  void finish(Handshake& handshake);
  void check_adapter_events();
  void announce();
  std::string describe_connection(const Address& peer) const;

  const Device& device_;
  const QueuePairFactory& factory_;
  Datagrams datagrams_;
  Address self_;
  int ranks_;

  std::mutex mutex_;
  std::unordered_map<int, Handshake> handshakes_;
  std::unordered_map<int, Attempt> attempts_;
  std::vector<Link> links_;
  std::string fault_;
  std::atomic<bool> has_news_ = false;
  system::Alert news_;
  system::Alert requests_;
  system::ServiceThread thread_;
};

}  // namespace verbatim::transport::verbs
