// What a rank keeps for each rank of a window that it has used: the way there, and its operations under way.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "protocols/rma/accumulator.hpp"
#include "protocols/rma/cards.hpp"
#include "protocols/rma/control.hpp"
#include "protocols/rma/packets.hpp"
#include "protocols/rma/windows.hpp"

namespace verbatim::protocols::rma {

/// A rank whose control words this one has mapped.
struct Neighbour {
  int rank = 0;
  Control* control = nullptr;
  std::optional<std::uintptr_t> memory;  ///< Where its data is mapped, if it is.
};

/// What an origin has learnt of a dynamic window's segment.
struct KnownSegment : Segment {
  std::shared_ptr<datatype::DeviceMapping> mapping{};
};

/// The link is for the window's list of those that may need a flush.
class Target : public Link<Target> {
 public:
  Target(Window& own_window, int own_rank, const Neighbour* neighbour);

  /// Whether so many bytes, `offset` past a displacement, all lie in the window.
  [[gnu::always_inline]] bool holds(std::int64_t displacement, std::int64_t offset, std::size_t bytes) const {
    std::int64_t start = 0;
    return !__builtin_mul_overflow(displacement, static_cast<std::int64_t>(card.unit), &start) &&
           !__builtin_add_overflow(start, offset, &start) && static_cast<std::size_t>(start) <= memory.length &&
           bytes <= memory.length - start;
  }
  [[gnu::always_inline]] std::uintptr_t address_of(std::int64_t displacement) const {
    return memory.address + displacement * static_cast<std::int64_t>(card.unit);
  }

  /// Runs an accumulate on mapped memory, unless another rank keeps the lock for more than a moment.
  [[gnu::always_inline]] bool try_accumulate(auto action) {
    Lock& lock = control->lock(LockName::accumulates);
    for (int patience = 1000; !lock.try_briefly(claim_, action);) {
      do {
        if (--patience == 0) return false;
      } while (lock.word(claims_at(Cohort::processor)).load(std::memory_order_relaxed) != 0);
    }
    return true;
  }

  [[gnu::always_inline]] void count(Verb verb, std::size_t bytes) {
    Traffic::Count& counted = traffic_.counts[static_cast<std::size_t>(verb)];
    ++counted.operations;
    counted.bytes += bytes;
  }

  /// The operation's target has its final address, and is not empty. If that is on a device, it is mapped.
  void start(const Operation& operation, RegionKey key, Tracker* tracker);
  /// Whether no operation is under way, or may have yet to land.
  bool is_flushed() const { return !List<Target>::is_member(*this); }
  std::size_t outstanding() const { return outstanding_count_; }
  /// The number of the last operation.
  std::uint64_t started() const { return started_; }
  /// Whether the operations up to that number have let go of their buffers.
  bool has_ended(std::uint64_t number) const { return outstanding_.empty() || outstanding_.front().number > number; }
  /// Whether they are done at the target too. It is called until they are.
  bool flush(std::uint64_t number);
  bool is_accumulating() const { return accumulator_ && !accumulator_->is_idle(); }
  void on_fetched(PacketBytes data) { accumulator().on_reply(data); }

  void unmap() {
    device_mapping_.reset();
    segments.clear();
  }

  bool can_lock_alone() const { return control || cohort == Cohort::adapter; }
  WindowHeader header(Kind kind) const;

  Window& window;
  const int rank;
  const PeerId peer;
  const Card card;
  Control* const control;  ///< Null unless it is mapped.

 private:
  std::unique_ptr<datatype::DeviceMapping> device_mapping_;

 public:
  const MemoryKind mapped_kind;
  const bool is_mapped;  ///< Whether its data is.
  const Range memory;    ///< In this rank's address space if it is mapped.
  const Cohort cohort;   ///< The one that this rank is in, for the target's locks.

  /// Whether it is in an access epoch that names it.
  bool is_open = false;
  bool is_exclusively_locked = false;

  /// What has been learnt of a dynamic window, by address, since it had had so many detachments.
  std::map<std::uintptr_t, KnownSegment> segments;
  std::uint64_t detachments = 0;

 private:
  friend struct Outstanding;
  Accumulator& accumulator();
  void end(Outstanding& operation);

  const std::uint64_t claim_;
  Traffic& traffic_;
  List<Outstanding> outstanding_;
  std::size_t outstanding_count_ = 0;
  std::unique_ptr<Accumulator> accumulator_;
  Completion landing_{true};
  // Numbers of operations
  std::uint64_t started_ = 0;
  std::uint64_t last_put_ = 0;
  std::uint64_t landed_ = 0;
  std::uint64_t landing_through_ = 0;
};

}  // namespace verbatim::protocols::rma
