// One rank's part of a window, and its view of the others'. Nothing here blocks: what takes time is an object whose
// `poll` is called until it returns true, with the worker's progress in between.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "protocols/rma/accumulate_server.hpp"
#include "protocols/rma/attachments.hpp"
#include "protocols/rma/epochs.hpp"
#include "protocols/rma/lock_request.hpp"
#include "protocols/rma/served_locks.hpp"
#include "protocols/rma/target.hpp"

namespace verbatim::protocols::rma {

struct WindowOptions {
  int rank = 0;
  std::span<const PeerId> peers;  ///< They outlive the window, as does all the memory.
  Range memory;
  std::size_t unit = 1;
  bool is_dynamic = false;
  std::vector<Neighbour> neighbours;  ///< In rising order, with this rank among them.
  MemoryKind kind = MemoryKind::host;
};

class Window {
 public:
  Window(Windows& all, const WindowOptions& options);

  /// Each rank is given the introductions of all. None may use the window until all have been.
  Introduction introduction() const;
  void connect(std::span<const Introduction> introductions);
  bool is_connected() const { return !targets_.empty(); }

  /// Whether this rank has finished letting go of its locks, which may be after their flush or unlock has ended.
  bool is_idle() const;

  /// Made on first use, and never moved.
  Target& target(int target_rank) { return targets_[target_rank] ? *targets_[target_rank] : add_target(target_rank); }
  /// By rank, with null for those not yet used.
  std::span<const std::unique_ptr<Target>> targets() const { return targets_; }

  /// Starts an operation on a window that is not dynamic. Its target counts from the displacement.
  void start(Target& to, std::int64_t displacement, Operation operation, Tracker* tracker = nullptr);

  /// 0 if none has any.
  int first_rank_with_memory() const;
  Card card_of(int target_rank) const { return cards_[target_rank]; }
  /// An index among the worker's routes.
  std::size_t route_to(int target_rank) const;
  /// Whether this rank's adapter has atomics for the way there.
  bool has_adapter_for(int target_rank) const;
  /// Lets the peers that have not mapped it reach the memory.
  Region register_data(Range range, MemoryKind kind) const;
  /// What lets the peers on that route map it, if it is on a device.
  static datatype::SharedAllocation share_data(Range range, MemoryKind kind, const Route& route);
  /// Null unless this rank can map a peer's device memory.
  std::unique_ptr<datatype::DeviceMapping> map(const datatype::SharedAllocation& shared) const;
  /// This rank has done with its peers' device memory, which they may free once they know that.
  void unmap_devices();
  /// Ends the sleep of those that may wait for a mapped lock.
  void wake_neighbours();
  void send(int to, Kind kind, PacketBytes body = {});
  void on_packet(const WindowHeader& header, PacketBytes bytes);

  Id id = Id::none;
  Windows& windows;
  Transfers& transfers;
  Worker& worker;
  const int rank;
  const std::span<const PeerId> peers;
  const bool is_dynamic;
  const MemoryKind memory_kind;
  List<Target> unflushed;
  List<LockRequest> waiting_locks;

 private:
  Target& add_target(int target_rank);
  const Neighbour* find_neighbour(int target_rank) const;

  Range memory_;
  std::size_t unit_;
  std::vector<Neighbour> neighbours_;
  Control& control_;
  std::vector<const Route*> data_routes_;
  Region control_region_;
  Region atomics_region_;
  Region memory_region_;
  CardTable cards_;
  std::vector<std::unique_ptr<Target>> targets_;
  std::optional<AccumulateServer> server_;

 public:
  // These refer to the targets, and so go first.
  ServedLocks served_locks{*this};
  Epochs epochs{*this};
  Attachments attachments{*this, control_};
};

}  // namespace verbatim::protocols::rma
