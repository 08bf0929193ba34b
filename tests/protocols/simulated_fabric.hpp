// A network for several engines in one process, in which nothing moves until the test says so.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

#include "protocols/tagged/engine.hpp"

namespace verbatim::tests {

using namespace protocols;

/// The engine has broken a rule.
class Violation : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

inline void require(bool condition, const char* otherwise) {
  if (!condition) throw Violation(otherwise);
}

/// Tiny limits, so that short messages take every path.
inline constexpr Costs miniature_costs{.max_packet = 256,
                                       .eager_limit = 100,
                                       .hybrid_limit = 400,
                                       .min_gather_block = 8,
                                       .min_remote_block = 16,
                                       .segment = 128,
                                       .max_transfer = 1000,
                                       .has_rdma = true,
                                       .patience = std::nullopt};

/// What the fabric is like, and what it is short of.
struct Conditions {
  Costs costs = miniature_costs;
  std::size_t packets_in_flight = SIZE_MAX;  ///< From one rank to another.
  std::size_t transfers_in_flight = SIZE_MAX;
  std::size_t staging = SIZE_MAX;
  std::size_t claim_words = 0;
  int failed_exposures_percent = 0;
  /// How often a read or a write is refused, so that the worker must relay it.
  int refused_transfers_percent = 0;
  /// Whether the ports can register memory, change its words and flush by themselves.
  bool has_adapter = true;
  /// Accepts only part of some transfers, and completes some writes before their data lands.
  bool is_capricious = false;
  std::uint64_t seed = 0;

  Preferences preferences;
  std::function<Observer*(int rank)> observer_of;
  std::size_t unexpected_share = 1 << 20;
  std::size_t unexpected_pool = 0;
  std::size_t advert_budget = SIZE_MAX;
  std::size_t advert_history = 3;
  std::uint64_t first_count = 0;

  /// Makes it like shared memory, where the two sides share the work and can guard adverts.
  void share_the_work(std::int64_t patience) {
    costs.patience = patience;
    claim_words = 8;
  }
};

class SimulatedFabric {
 public:
  SimulatedFabric(int ranks, const Conditions& conditions);
  ~SimulatedFabric();

  /// The layers of one rank.
  struct Stack {
    Stack(int rank, int ranks, Transport& transport, const Conditions& conditions, std::int64_t& clock);
    Directory directory;
    Worker worker;
    Transfers transfers;
    Engine engine;
  };
  Stack& stack(int rank) { return *stacks_[rank]; }
  Worker& worker(int rank) { return stacks_[rank]->worker; }
  Engine& engine(int rank) { return stacks_[rank]->engine; }

  /// One thing that the network could do next: hand a packet to its receiver, or move a transfer's data.
  struct Move {
    enum { packet, transfer } kind;
    int from;  ///< The rank that sent it or started it.
    int to;
    std::uint64_t number = 0;  ///< Of a transfer, among those of `from`.
  };
  std::vector<Move> possible_moves() const;
  /// Returns the rank that has something new to poll.
  int make(const Move& move);
  /// Makes every possible move, and lets every rank make progress. Returns whether anything happened.
  bool run_one_round();

  /// A digest of all that the rank has sent and started, and how many packets that was.
  std::uint64_t output_of(int rank) const;
  std::size_t packets_from(int rank) const;
  /// Exposures and staging memory that have not been given back.
  std::size_t leases() const;

  /// Is told what the ranks ask of the fabric, so that it can charge them and make each move when it is due.
  class Meter {
   public:
    virtual void on_packet(const Move& move, std::size_t size) = 0;
    virtual void on_transfer(const Move& move, Access access, const Transfer& transfer, bool is_from_staging) = 0;
    virtual void on_exposure(int rank, Range range) = 0;
    virtual void on_wake(int rank, int sleeper) = 0;

   protected:
    ~Meter() = default;
  };
  Meter* meter = nullptr;

  /// Called around each packet that an engine is given.
  std::function<void(int from, int to, std::span<const std::byte>)> before_packet;
  std::function<void()> after_packet;
  /// Whether a range of the program's memory at `owner` belongs to an operation that is under way.
  std::function<bool(int owner, Range, Access)> is_posted;

 private:
  class Port;
  struct Packet {
    std::vector<std::byte> bytes;
    int from;
    std::uint64_t after_transfers = 0;  ///< It waits for the sender's writes with lower numbers.
  };
  struct Flight {
    Move move;
    Access access;
    std::vector<Range> local, remote;
    RemoteKey key;
    std::optional<Token> token;      ///< Empty if it has been reported already.
    std::vector<std::byte> data;     ///< In which case this is what it writes.
    std::optional<Atomic> atomic{};  ///< It follows the read. A flush is a read of nothing, behind the earlier writes.
  };
  void land(Flight& flight);

  Conditions conditions_;
  std::mt19937_64 generator_;
  std::int64_t clock_ = 0;
  std::map<std::pair<int, int>, std::deque<Packet>> links_;  ///< Only those with packets.
  std::list<Flight> flights_;
  std::vector<std::unique_ptr<Port>> ports_;
  std::vector<std::unique_ptr<Stack>> stacks_;
};

inline std::uint64_t mix(std::uint64_t digest, std::uint64_t value) {
  digest = (digest ^ value) * 0x9e3779b97f4a7c15U;
  return (digest ^ digest >> 29) + 0x632be59bd9b4e019U;
}

}  // namespace verbatim::tests
