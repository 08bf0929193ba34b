#pragma once

#include <algorithm>

#include "datatype/range.hpp"

namespace verbatim::transport::verbs {

using datatype::Range;

inline std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

inline std::uintptr_t end_of(Range range) { return range.address + range.length; }

inline bool contains(Range outer, Range inner) {
  return inner.address >= outer.address && end_of(inner) <= end_of(outer);
}

inline bool overlaps(Range some, Range other) { return some.address < end_of(other) && other.address < end_of(some); }

/// The least range that holds both. The first may be empty.
inline Range hull_of(Range some, Range other) {
  if (some.length == 0) return other;
  const std::uintptr_t start = std::min(some.address, other.address);
  return {start, std::max(end_of(some), end_of(other)) - start};
}

}  // namespace verbatim::transport::verbs
