// The verbs transport. Its functions are grouped by job: connections.cpp for opening and closing, send.cpp and
// receive.cpp for packets, transfer.cpp for reads and writes, sleep.cpp for waiting, and transport.cpp for the rest.
#pragma once

#include <deque>
#include <map>

#include "lib/system/launcher.hpp"
#include "lib/transport/verbs/connection.hpp"
#include "lib/transport/verbs/connector.hpp"
#include "lib/transport/verbs/credit_pool.hpp"
#include "lib/transport/verbs/gpu_registrations.hpp"
#include "lib/transport/verbs/receive_queue.hpp"
#include "lib/transport/verbs/registration_cache.hpp"
#include "lib/transport/verbs/request_chain.hpp"
#include "lib/transport/verbs/staging_pool.hpp"

namespace verbatim::transport::verbs {

using protocols::PeerId;

class VerbsTransport final : public protocols::Transport {
 public:
  struct Counters {
    std::size_t connections = 0;
    std::size_t closed_connections = 0;
    std::size_t queue_packets = 0;
    std::size_t ring_packets = 0;
    /// Bytes of reads and writes that went through memory of ours, for want of a registration.
    std::size_t copied_bytes = 0;
  };

  /// Publishes its address under `address_key`, where it will look for its peers' too.
  VerbsTransport(const Endpoint& endpoint, const system::Settings& settings, system::Launcher& launcher,
                 std::string address_key);
  ~VerbsTransport() override;

  const Address& address() const { return connector_.self(); }
  const Counters& counters() const { return counters_; }
  const RegistrationCache& cache() const { return cache_; }
  const Limits& limits() const { return device_.limits(); }
  const Device& adapter() const { return device_; }
  const QueuePairFactory& factory() const { return factory_; }
  Address fetch_address(int rank) const;
  Probes& probes() { return connector_.probes(); }
  /// Call it once the job has chosen this transport. The ranks' adapters may differ, but their costs must not.
  void start(std::size_t max_packet);

  std::string_view name() const override { return "verbs"; }
  std::string device() const override { return describe(device_.endpoint()); }
  const protocols::Costs& costs() const override { return costs_; }
  bool needs_a_processor() const override { return device_.limits().is_soft_roce; }

  std::byte* reserve_packet(PeerId to, std::size_t size) override;
  void send_packet(PeerId to, std::size_t size, protocols::Ordering ordering) override;

  std::optional<protocols::Exposure> expose(PeerId peer, Range range, protocols::Access access) override;
  std::optional<protocols::Exposure> register_memory(Range range, protocols::AccessSet access) override;
  std::optional<protocols::Exposure> register_device(Range range) override;
  void withdraw(const protocols::Exposure& exposure) override;
  std::optional<protocols::Staging> acquire_staging(PeerId peer, std::size_t size) override;
  void release_staging(const protocols::Staging& staging) override;
  std::size_t write(PeerId to, const protocols::Transfer& transfer) override;
  std::size_t read(PeerId from, const protocols::Transfer& transfer) override;
  protocols::Posted atomic(PeerId peer, const protocols::Atomic& atomic, std::uintptr_t address,
                           protocols::RemoteKey key, std::uint64_t& result, protocols::Token token) override;
  protocols::Posted flush(PeerId peer, protocols::Token token) override;

  bool poll(protocols::Events& events) override;
  /// Whether the peers' adapters have acknowledged everything.
  bool is_flushed() override;

  std::optional<int> begin_sleep() override;
  void end_sleep() override;
  void interrupt(PeerId peer) override { connector_.interrupt(static_cast<int>(peer)); }
  int interrupt_descriptor() const override { return connector_.interrupt_descriptor(); }
  void clear_interrupts() override { connector_.interrupts().clear(); }

 private:
  /// What is to be done when a signalled request completes. The request's id is its address.
  struct Receipt {
    Connection* connection = nullptr;
    std::uint32_t mark = 0;
    SendBuffer* buffers = nullptr;
    std::optional<protocols::Token> token;
    RegistrationCache::Entry* registration = nullptr;
    std::optional<protocols::Staging> staging;
    /// For a read that lands in memory of ours: where that is, and where the bytes belong.
    const std::byte* copy_from = nullptr;
    std::vector<Range> copy_to;
  };

  // connections.cpp
  /// Asks for the connection, if it is closed.
  Connection& connection_to(PeerId peer);
  Connection& entry_for(PeerId peer);
  /// Returns whether a connection has opened.
  bool take_news();
  void evict(Shortage shortage, std::int64_t now);
  void begin_closing(Connection& connection);
  bool advance_closings();
  void retire(Connection& connection);

  // transport.cpp
  bool can_post(const Connection& connection) const;
  SendBuffer* take_send_buffer(const Connection& connection);
  /// Counts requests of which the last is signalled, and returns that one's id.
  std::uint64_t sign(Connection& connection, std::uint32_t requests);
  void post(Connection& connection, ibv_send_wr& request);
  void complete(Receipt& receipt, protocols::Events& events);
  [[noreturn]] void fail(std::uint32_t queue_pair_number, const std::string& cause);
  [[noreturn]] void fail_post(const Connection& connection, int error);

  // send.cpp
  std::byte* reserve_slowly(Connection& connection, std::size_t size);
  void send_slowly(Connection& connection, std::size_t size, protocols::Ordering ordering, PacketKind kind);
  void owe_control(Connection& connection);
  bool send_owed_controls();

  // receive.cpp
  void receive_from_queue(const ibv_wc& completion, protocols::Events& events);
  bool receive_from_ring(Connection& connection, protocols::Events& events);
  static bool is_ring_ready(const Connection& connection);
  void receive_control(Connection& connection, const std::byte* packet);
  void return_credits(Connection& connection);
  void count_small_packet(Connection& connection);

  // transfer.cpp
  std::size_t start_transfer(PeerId peer, const protocols::Transfer& transfer, ibv_wr_opcode opcode);
  std::size_t chain_in_place(const protocols::Transfer& transfer, const ChainRules& rules, Receipt& receipt);
  std::size_t chain_through_copy(Connection& connection, const protocols::Transfer& transfer, const ChainRules& rules,
                                 Receipt& receipt);

  // sleep.cpp
  void watch_for_wake_ups();
  void schedule_ring_check();

  // Objects of the adapter are declared before those that use them. The connector owns the queue pairs, and comes
  // last so that traffic has stopped before any memory goes.
  system::Launcher& launcher_;
  std::string address_key_;
  bool prints_counters_;
  bool is_started_ = false;
  Device device_;
  CompletionQueue completions_;
  ReceiveQueue receives_;
  QueuePairFactory factory_;
  StagingPool staging_;
  RegistrationCache cache_;
  GpuRegistrations gpu_registrations_{device_};
  /// Memory that stays registered for as long as its owner likes, by its key.
  std::map<protocols::RemoteKey, Owned<ibv_mr>> regions_;
  std::uint64_t flushed_word_ = 0;
  protocols::Costs costs_;
  Counters counters_;

  /// Each peer's connection. A peer that was never contacted has the `stranger_`, and costs only this pointer.
  std::vector<Connection*> peers_;
  Connection stranger_;
  std::deque<Connection> connections_;
  /// Those that have a queue pair, the oldest first, and those of them that are being closed.
  std::vector<Connection*> open_;
  std::vector<Connection*> closing_;
  std::int64_t last_eviction_ = 0;
  CreditPool credits_;
  std::vector<Connection*> with_rings_;
  bool may_add_rings_;
  std::vector<Connection*> owed_controls_;

  /// Payloads of fewer bytes than this go inline, from `inline_packet_`.
  std::size_t inline_bound_;
  alignas(64) std::array<std::byte, ring_slot_size> inline_packet_{};
  ibv_sge inline_entry_{};
  ibv_send_wr inline_request_{};
  /// Set from a reservation that needs a buffer or a signal, until the packet is sent.
  bool is_slow_ = false;
  SendBuffer* reserved_buffer_ = nullptr;

  PinnedMemory send_memory_;
  std::vector<SendBuffer> send_buffers_;
  std::vector<SendBuffer*> free_buffers_;
  std::vector<Receipt> receipts_;
  std::vector<Receipt*> free_receipts_;
  RequestChain chain_;

  std::array<ibv_wc, 16> completion_space_{};
  /// Completions that `begin_sleep` found, for the next `poll`.
  std::span<const ibv_wc> found_;
  system::Descriptor wake_ups_;
  system::Descriptor ring_timer_;
  std::uint64_t sleeps_ = 0;
  std::size_t packets_at_last_sleep_ = 0;
  std::int64_t quiet_since_ = 0;

  Connector connector_;
};

inline void VerbsTransport::post(Connection& connection, ibv_send_wr& request) {
  ibv_send_wr* refused;
  const int error = ibv_post_send(connection.queue_pair, &request, &refused);
  if (error != 0) [[unlikely]]
    fail_post(connection, error);
}

}  // namespace verbatim::transport::verbs
