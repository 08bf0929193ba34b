// A rank of a test that talks to a transport directly. Every rank runs the same test case, and sends to its right.
#pragma once

#include <cstring>
#include <deque>
#include <memory>
#include <set>
#include <vector>

#include "lib/system/launcher.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::tests {

using protocols::PeerId;
using protocols::Range;
using Bytes = std::vector<std::byte>;

/// Bytes that differ with the seed and with their position.
Bytes pattern(std::size_t size, std::uint64_t seed);
Range range_of(std::span<const std::byte> bytes);
std::span<std::byte> bytes_of(Range range);
/// A plain bool, so that Catch2 does not print megabytes.
bool same(std::span<const std::byte> some, std::span<const std::byte> others);

/// Memory that a peer has made reachable.
struct Target {
  Range range;
  protocols::RemoteKey key{};
};

enum class Direction { read, write };

class Job final : public protocols::Events {
 public:
  /// Opens the transport that the settings name.
  Job(const system::Settings& settings, system::Launcher& launcher);

  protocols::Transport& transport() { return *transport_; }
  system::Launcher& launcher() { return launcher_; }
  int rank() const { return launcher_.rank(); }
  int size() const { return launcher_.size(); }
  PeerId right() const { return PeerId{(rank() + 1) % size()}; }
  PeerId left() const { return PeerId{(rank() + size() - 1) % size()}; }

  bool finds_packets_early = false;

  /// Polls once, and yields if nothing happened.
  bool progress();
  void barrier();

  bool try_send(PeerId to, std::span<const std::byte> packet, protocols::Ordering ordering = {});
  void send(PeerId to, std::span<const std::byte> packet, protocols::Ordering ordering = {});
  bool has_packet(PeerId from) const { return !inboxes_[index_of(from)].empty(); }
  Bytes receive(PeerId from);

  /// Sends a value one way round the ring of ranks, and returns the one that comes from the other side.
  template <class Value>
  Value pass(PeerId to, PeerId from, Value value) {
    send(to, std::as_bytes(std::span(&value, 1)), protocols::Ordering::after_writes);
    std::memcpy(&value, receive(from).data(), sizeof value);
    return value;
  }

  /// Posts all of a read or a write, in as many calls as it takes.
  void start(Direction direction, PeerId peer, std::vector<Range> local, std::vector<Range> remote,
             protocols::RemoteKey key);
  void finish_transfers();
  /// Reads or writes the right neighbour's target, and returns once the left one has finished with ours.
  void use_target(Direction direction, const std::vector<Range>& local, Target ours);

 private:
  void on_packet(PeerId from, std::span<const std::byte> packet) override;
  void on_transfer_done(protocols::Token token) override;
  bool is_early(PeerId /*from*/) override { return finds_packets_early; }

  system::Launcher& launcher_;
  std::unique_ptr<protocols::Transport> transport_;
  std::vector<std::deque<Bytes>> inboxes_;
  std::set<protocols::Token> unfinished_;
  std::uint64_t tokens_ = 0;
};

/// The job that `job_main.cpp` opens for all test cases.
Job& job();

}  // namespace verbatim::tests
