#pragma once

#include <vector>

#include "protocols/aggregation/wire.hpp"

namespace verbatim::aggregation {

/// What the memory layer needs of a data plane.
class DataPlane {
 public:
  virtual ~DataPlane() = default;
  virtual void install(std::uint32_t job, const Allocation& allocation) = 0;
};

/// The data plane in user space. It leaves addresses to its caller.
class SoftwarePlane final : public DataPlane {
 public:
  explicit SoftwarePlane(std::size_t slot_count, std::size_t jobs = most_jobs) : slots(slot_count), allocations(jobs) {}

  void install(std::uint32_t job, const Allocation& allocation) override { allocations.at(job) = allocation; }

  struct Outcome {
    Verdict verdict = verdict_drop;
    std::size_t answer_size = 0;  ///< The answer is the start of the packet.
    bool is_from_worker = false;
  };
  Outcome process(DataPacket& contribution);

  std::vector<Slot> slots;
  std::vector<Allocation> allocations;
};

}  // namespace verbatim::aggregation
