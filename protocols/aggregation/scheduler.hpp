// Decides how many slots each job gets.
#pragma once

#include <span>
#include <vector>

#include "protocols/aggregation/wire.hpp"

namespace verbatim::aggregation {

/// A job, and the model of its time.
struct Demand {
  std::uint32_t workers = 0;
  Profile profile;

  /// Each slot carries one block in a round trip.
  double aggregating(std::size_t slots) const {
    return profile.transfer + profile.round_trip / static_cast<double>(slots);
  }
  /// The ordinary algorithm sends each block nearly twice.
  double without_aggregator() const { return 2.0 * (workers - 1) / workers * aggregating(most_job_slots); }
  /// The job's whole time for each block. Too few slots are no better than none.
  double per_block(std::size_t slots) const;
};

/// Takes the jobs in the order of their arrival, and returns their shares.
using Scheduler = std::vector<std::size_t> (*)(std::span<const Demand> jobs, std::size_t slots);

/// First meets the deadlines that can be met, and then gives memory where it saves most.
std::vector<std::size_t> share_by_gain(std::span<const Demand> jobs, std::size_t slots);
std::vector<std::size_t> share_equally(std::span<const Demand> jobs, std::size_t slots);
/// First come, first served: each job takes as much as brings it within a tenth of its best time for reducing.
std::vector<std::size_t> share_in_order(std::span<const Demand> jobs, std::size_t slots);

}  // namespace verbatim::aggregation
