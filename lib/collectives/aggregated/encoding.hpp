// How a reduction's elements become the integers of the aggregator's lanes, and back.
#pragma once

#include <optional>

#include "lib/objects/op.hpp"
#include "protocols/aggregation/wire.hpp"

namespace verbatim::collectives::aggregated {

using aggregation::Block;

class Encoding {
 public:
  /// The exponent of a block that cannot be scaled: it holds a NaN or an infinity, or only doubles below 2^-900.
  static constexpr std::int16_t unscalable = INT16_MAX;

  /// Empty if the aggregator cannot do this reduction.
  static std::optional<Encoding> of(const objects::Reduction& reduction, bool may_scale, int workers);

  aggregation::LaneOperation operation() const { return operation_; }
  /// Whether the elements are floats, and each block needs the largest of the workers' exponents.
  bool is_scaled() const { return is_scaled_; }
  /// Of a power of two that is above all the block's magnitudes.
  std::int16_t exponent_of(const Block& block) const;

  void encode(Block& block, int exponent) const;
  void decode(Block& block, int exponent) const;

 private:
  aggregation::LaneOperation operation_ = aggregation::add_32;
  std::uint64_t flipped_ = 0;
  bool is_scaled_ = false;
  int digits_ = 0;  ///< That a scaled element may have, so that the sum of all workers' cannot overflow.
};

}  // namespace verbatim::collectives::aggregated
