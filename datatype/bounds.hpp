#pragma once

#include <algorithm>
#include <cstdint>

#include "datatype/error.hpp"

namespace verbatim::datatype {

/// A lower and an upper displacement. Every operation throws rather than overflow.
struct Bounds {
  std::int64_t lower = 0;
  std::int64_t upper = 0;

  std::int64_t extent() const { return checked_subtract(upper, lower); }
  Bounds shifted(std::int64_t by) const { return {checked_add(lower, by), checked_add(upper, by)}; }
  Bounds joined(Bounds other) const { return {std::min(lower, other.lower), std::max(upper, other.upper)}; }
  /// The bounds of `count` copies, at least one, that lie `stride` apart.
  Bounds repeated(std::int64_t count, std::int64_t stride) const {
    return joined(shifted(checked_multiply(count - 1, stride)));
  }

  bool operator==(const Bounds&) const = default;
};

}  // namespace verbatim::datatype
