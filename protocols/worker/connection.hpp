// What the worker keeps for each peer that it has dealt with: the way there, a backlog, and credit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "protocols/worker/completion.hpp"
#include "protocols/worker/credit.hpp"
#include "protocols/worker/list.hpp"
#include "protocols/worker/packet.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::protocols {

class Worker;

/// For how long a rank may sleep.
enum class Sleep { not_at_all, briefly, until_woken };

/// Something that no packet or completion will move on, such as a send that waits for room. So the worker tries it in
/// each round of progress.
class Work : public Link<Work> {
 public:
  /// The worker has just dropped it from its list. It schedules itself again if it has not finished.
  virtual void advance() = 0;
  /// The transports have been asked to wake this rank. Work that can have a peer do that too asks it now.
  virtual Sleep prepare_for_sleep() { return Sleep::briefly; }

 protected:
  ~Work() = default;
};

struct Route {
  Transport* transport = nullptr;  ///< Null for the route to oneself.
  Costs costs;
  /// By kind, the packets that were sent with `Connection::send`.
  std::array<std::uint64_t, kind_names.size()> control_packets{};

  std::string_view name() const { return transport ? transport->name() : "self"; }
};

class Connection;

/// Lives while this rank needs the peer's processor to do something. If that takes long, the peer is interrupted.
class Expectation {
 public:
  explicit Expectation(Connection& connection);
  Expectation(const Expectation&) = delete;
  Expectation& operator=(const Expectation&) = delete;
  ~Expectation();

 private:
  Connection& connection_;
};

/// The link is for the worker's list of those with an `Expectation`.
class Connection final : public Link<Connection>, private Work {
 public:
  Connection(Worker& own_worker, PeerId peer, Route& peer_route, CreditPool& pool)
      : worker(own_worker), id(peer), route(peer_route), credit(*this, pool) {}

  Transport& transport() const { return *route.transport; }
  const Costs& costs() const { return route.costs; }
  bool is_self() const { return route.transport == nullptr; }

  /// Never refused: if the transport is full, a copy waits in the backlog.
  void send(PacketBytes header, PacketBytes body = {}, Ordering ordering = Ordering::among_packets);
  /// Calls `attempt` until it returns true, after all that is in the backlog and before all that comes later.
  void post_in_order(std::function<bool()> attempt);
  /// A program may not call MPI again once its operation is done, so the packets that the peer needs leave first.
  void complete_after_backlog(Completion& completion);
  bool has_backlog() const { return !backlog_.empty(); }
  void flush_backlog();

  /// Interrupts the peer 1 ms after the last `Expectation` began, and then at intervals that double up to a second.
  void interrupt_if_slow(std::int64_t now);

  Worker& worker;
  const PeerId id;
  Route& route;
  Credit credit;

 private:
  friend class Expectation;
  struct Deferred {
    std::vector<std::byte> packet;
    Ordering ordering = Ordering::among_packets;
    std::function<bool()> attempt{};  ///< If there is no packet.
  };

  bool try_send(PacketBytes header, PacketBytes body, Ordering ordering);
  void defer(Deferred deferred);
  void advance() override;

  std::size_t expectations_ = 0;
  std::int64_t patience_ = 0;  ///< 0 until the time of a new expectation has been noted.
  std::int64_t next_interrupt_ = 0;
  std::list<Deferred> backlog_;
  std::optional<Expectation> room_;
};

}  // namespace verbatim::protocols
