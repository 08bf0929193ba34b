// A thread that serves the rank's datagrams: handshakes, probes and interrupts. So a rank answers while its program
// computes, and silence means that the peer cannot be reached. The thread also watches the adapter's events.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "lib/system/service_thread.hpp"
#include "lib/transport/verbs/handshakes.hpp"
#include "lib/transport/verbs/probes.hpp"

namespace verbatim::transport::verbs {

class Connector {
 public:
  struct News {
    std::vector<Link> links;
    Shortage shortage;
  };

  Connector(const Device& device, const QueuePairFactory& factory, int rank, int ranks);

  const Address& self() const { return self_; }
  Probes& probes() { return probes_; }

  // The life of a connection, as the transport sees it. `Handshakes` describes these.
  void request(const Address& peer);
  void note_packet_from(int rank);
  void note_closing(int rank);
  void note_drained(int rank);
  bool is_draining(int rank);

  /// Asks a peer that is or was connected to poll. The descriptor is readable once this rank should poll.
  void interrupt(int rank);
  system::Alert& interrupts() { return interrupts_; }
  int interrupt_descriptor() const { return interrupts_.descriptor(); }

  /// Whether `take_news` has something to return or to throw. The descriptor is readable meanwhile.
  bool has_news() const { return has_news_.load(std::memory_order_relaxed); }
  int news_descriptor() const { return news_.descriptor(); }
  /// Each link is returned once, and a shortage again and again while it lasts. Throws the fault that stopped
  /// the thread, if there was one.
  News take_news();

  /// Such as "the connection from rank 0 (…) to rank 1 (…)", for the messages of faults.
  std::string name_connection(std::uint32_t queue_pair_number);

 private:
  void run(int stop);
  void send_interrupts();
  void receive(const Datagram& datagram);
  /// Returns the milliseconds until it is next due, or -1.
  int advance();
  void check_adapter_events();
  void announce();

  const Device& device_;
  Datagrams datagrams_;
  PinnedMemory flush_word_;
  Address self_;
  int ranks_;
  system::Alert news_;
  system::Alert requests_;
  system::Alert interrupts_;
  Probes probes_;

  std::mutex mutex_;
  Handshakes handshakes_;
  std::set<int> due_interrupts_;
  std::int64_t last_reminder_ = 0;
  std::string fault_;
  std::atomic<bool> has_news_ = false;
  system::ServiceThread thread_;
};

}  // namespace verbatim::transport::verbs
