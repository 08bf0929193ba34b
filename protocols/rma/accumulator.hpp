// Carries out one rank's accumulates on one target, in the order in which they were started.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "protocols/rma/operation.hpp"
#include "protocols/worker/regions.hpp"

namespace verbatim::protocols::rma {

class Target;

/// An operation that still uses its buffers. It is in its target's list, and perhaps in an accumulator's.
struct Outstanding final : Link<Outstanding>, Link<class Accumulator>, Completion, Waiter {
  Outstanding(Target& to, const Operation& started, RegionKey memory_key, Tracker* its_tracker);
  /// Ends it.
  void wake() override;

  Id id = Id::none;
  Target& target;
  Operation operation;
  RegionKey key;
  Tracker* tracker;
  std::uint64_t number = 0;  ///< Among the operations on its target.
  /// The program may free its types meanwhile.
  std::array<std::shared_ptr<const datatype::Layout>, 3> layouts;
};

class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual void start(Outstanding& accumulate) = 0;
  /// Whether the accumulates up to that number, all of which have ended here, are done at the target. If not, it asks.
  virtual bool confirm(std::uint64_t /*number*/) { return true; }
  /// Whether it neither holds the target's lock nor is letting it go.
  virtual bool is_idle() const { return true; }
  virtual void on_reply(PacketBytes /*data*/) { expect(false, "data came that no accumulate had asked for"); }

 protected:
  List<Outstanding, Accumulator> queue_;
};

/// Under the target's lock, with no help from its processor: in place, by the adapter, or by a get and a put.
std::unique_ptr<Accumulator> make_locked_accumulator(Target& target);
/// In packets, for a target whose processor would have to serve each of those steps.
std::unique_ptr<Accumulator> make_served_accumulator(Target& target);

}  // namespace verbatim::protocols::rma
