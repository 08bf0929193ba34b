#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace verbatim::datatype {

/// Consecutive bytes in this process or in another. It has the shape of an `iovec`.
struct Range {
  std::uintptr_t address = 0;
  std::size_t length = 0;

  bool operator==(const Range&) const = default;
};

inline std::uintptr_t end_of(Range range) { return range.address + range.length; }

inline bool contains(Range outer, Range inner) {
  return inner.address >= outer.address && end_of(inner) <= end_of(outer) && inner.length <= outer.length;
}

inline bool overlaps(Range some, Range other) { return some.address < end_of(other) && other.address < end_of(some); }

/// The least range that holds both. The first may be empty.
inline Range hull_of(Range some, Range other) {
  if (some.length == 0) return other;
  const std::uintptr_t start = std::min(some.address, other.address);
  return {start, std::max(end_of(some), end_of(other)) - start};
}

/// The least range that holds it, and begins and ends at multiples of a power of two.
inline Range rounded_out(Range range, std::size_t unit) {
  const std::uintptr_t start = range.address & ~(unit - 1);
  return {start, ((end_of(range) + unit - 1) & ~(unit - 1)) - start};
}

/// How much of a request for address ranges was answered.
struct RangeCount {
  std::size_t ranges = 0;
  std::size_t bytes = 0;
};

}  // namespace verbatim::datatype
