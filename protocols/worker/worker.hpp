// Moves packets and bytes between this rank and its peers, for any number of clients. It never blocks: its caller waits
// by calling `progress`, and lets one thread in at a time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <optional>
#include <unordered_map>
#include <vector>

#include "datatype/buffer.hpp"
#include "protocols/worker/client.hpp"
#include "protocols/worker/connection.hpp"
#include "protocols/worker/directory.hpp"
#include "protocols/worker/regions.hpp"
#include "protocols/worker/relay.hpp"

namespace verbatim::protocols {

struct WorkerOptions {
  std::vector<Transport*> transports;
  /// Which of `transports` reaches another process.
  std::function<Transport&(PeerId)> transport_for;
  /// Nanoseconds on a monotonic clock.
  std::function<std::int64_t()> now;
  CreditLimits credit{};
};

class Worker final : private Events, private Client {
 public:
  Worker(Directory& directory, WorkerOptions options);
  ~Worker();

  Directory& directory() const { return directory_; }
  const WorkerOptions& options() const { return options_; }
  /// The last is the route to oneself.
  const std::deque<Route>& routes() const { return routes_; }
  /// Made on first use, and never moved. A client that is in a hurry keeps the reference.
  Connection& connection(PeerId peer);

  /// Gives the client every packet of these kinds. It lives as long as the worker makes progress.
  void handle(std::initializer_list<Kind> kinds, Client& client);

  Regions& regions() { return regions_; }
  /// Lets every peer reach the memory until the region is destroyed. This never fails: where a transport cannot
  /// register it, this rank's processor serves the peers. Only the adapter's atomics may then be lacking. A region
  /// that asks for those takes no other atomics, so all who would use it must first agree that they have them.
  Region register_memory(Range range, MemoryKind kind, AccessSet access);

  /// Each starts on the access, and returns how many of its leading bytes were accepted; 0 means "try again after
  /// polling". A call that accepts bytes completes later: a read when they have landed, and a write when the local
  /// memory may be used again.
  std::size_t write(Connection& peer, const RemoteAccess& access, Completion& completion);
  std::size_t read(Connection& peer, const RemoteAccess& access, Completion& completion);
  /// For an access that its caller has carried out by itself, and that must not complete before that caller returns.
  void complete_soon(Completion& completion) { relay_->complete_soon(completion); }
  /// Completes when `result` holds what the word did before.
  void atomic(PeerId peer, const Atomic& atomic, const RemoteWord& word, std::uint64_t& result, Completion& completion);
  /// Completes when the writes and atomics that were accepted before it are done at the peer. A put is
  /// wholly accepted only once it has completed.
  void flush(PeerId peer, Completion& completion);

  /// Does what can be done without waiting. Returns whether anything happened.
  bool progress() {
    bool polled = false;
    for (Transport* transport : options_.transports) polled |= transport->poll(*this);
    return work_.empty() ? polled : advance_work(polled);
  }
  /// Delivers only what one transport has found.
  void poll(Transport& transport) { transport.poll(*this); }

  void schedule(Work& work) {
    if (is_scheduled(work)) return;
    work_.push_back(work);
    ++obligations_;
  }
  void unschedule(Work& work) {
    if (!is_scheduled(work)) return;
    work_.remove(work);
    --obligations_;
  }
  static bool is_scheduled(const Work& work) { return List<Work>::is_member(work); }
  /// For `Work` to say that it has not merely waited.
  void note_progress() { something_happened_ = true; }
  /// Follows the transports' `begin_sleep`.
  Sleep prepare_for_sleep();
  /// Whether all that this rank has begun to send has left, and all its reads and writes have ended.
  bool is_quiet() const;

  /// Whether something is under way that only this rank's progress can finish. Clients count theirs in and out.
  bool has_obligations() const { return obligations_ != 0; }
  void add_obligation() { ++obligations_; }
  void drop_obligation() { --obligations_; }

  bool is_awaiting_peers() const { return !awaited_.empty(); }
  /// For a rank that has nothing to do. It interrupts the peers that it has long had an `Expectation` of.
  void interrupt_slow_peers() {
    if (is_awaiting_peers()) look_for_slow_peers();
  }

 private:
  friend class Expectation;
  void begin_awaiting(Connection& peer);
  void end_awaiting(Connection& peer);
  void look_for_slow_peers();

  bool advance_work(bool polled);
  std::size_t post(Connection& peer, Access access, const RemoteAccess& remote, Completion& completion);
  /// Returns false if it should be tried again.
  bool follow(Posted posted, Completion& completion);

  void on_packet(PeerId from, std::span<const std::byte> bytes) override;
  void on_transfer_done(Token token) override;
  bool is_early(PeerId from) override;
  void on_packet(PeerId from, Kind kind, PacketBytes bytes) override;

  std::size_t obligations_ = 0;
  List<Work> work_;
  bool something_happened_ = false;
  WorkerOptions options_;
  std::array<Client*, kind_names.size()> handlers_{};
  std::vector<Client*> clients_;
  Directory& directory_;
  std::deque<Route> routes_;
  List<Connection> awaited_;
  std::int64_t next_look_ = 0;
  CreditPool credit_pool_{options_.credit};
  std::unordered_map<PeerId, Connection> connections_;
  std::size_t requests_in_flight_ = 0;  ///< With the transports.
  Regions regions_;
  std::optional<Relay> relay_;
};

}  // namespace verbatim::protocols
