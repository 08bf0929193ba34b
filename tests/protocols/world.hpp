// Runs sends and receives on the simulated fabric, and checks every step against a plain reference matcher.
#pragma once

#include <deque>
#include <list>
#include <memory>
#include <vector>

#include "tests/protocols/simulated_fabric.hpp"

namespace verbatim::tests {

inline constexpr int any_source = -1;
/// Sizes under `miniature_costs`.
inline constexpr std::size_t small = 40, medium = 300, large = 900;

/// A send or a receive of a program.
struct Call {
  bool is_send = false;
  int rank = 0;
  int peer = 0;
  int tag = 0;
  std::size_t size = 0;
  std::size_t block = 0;  ///< Blocks of this length with gaps between, or 0 for contiguous bytes.
  bool synchronous = false;
  std::uint32_t context = 0;
  Sink* sink = nullptr;
};

class World {
 public:
  /// A call that has been made.
  struct Started {
    Call call;
    int number;
    std::vector<std::byte> memory;
    Send send;
    Receive receive;
    bool is_over = false;      ///< Seen to be done, checked, and its memory scribbled over.
    Started* match = nullptr;  ///< By the reference.
    Id id = Id::none;          ///< What a send's envelope calls it.
    bool is_cancel_asked = false;
    bool is_recalled = false;  ///< The reference has dropped its message.

    Operation& operation() { return call.is_send ? static_cast<Operation&>(send) : receive; }
    bool was_cancelled() { return operation().cancelled; }
  };

  World(int ranks, const Conditions& conditions);

  Started& start(const Call& call);
  void cancel(Started& started);
  void progress(int rank);
  /// Gives `to` all the packets that `from` has sent it so far, as far as writes in flight allow.
  void deliver(int from, int to);
  /// Runs until nothing more happens, then checks that exactly what should have completed has.
  void settle();

  /// How many of the rank's messages took this protocol, and how many packets of a kind it sent.
  std::uint64_t sent_by(int rank, Protocol protocol);
  std::uint64_t control_from(int rank, Kind kind);

 private:
  /// The reference matcher of one rank.
  struct Queues {
    std::list<Started*> posted;
    std::list<Started*> unexpected;
  };
  void match_in_reference(Started& started);
  void note_packet(int from, int to, std::span<const std::byte> packet);
  void check_finished();
  void check_received(Started& started);
  bool is_posted(int owner, Range range, Access access);

  int ranks_;
  Conditions conditions_;
  std::deque<Started> calls_;
  std::vector<Queues> queues_;
  /// For each pair of ranks, the sends whose envelopes have not arrived.
  std::vector<std::list<Started*>> under_way_;

 public:
  SimulatedFabric fabric;
};

}  // namespace verbatim::tests
