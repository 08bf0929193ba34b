#pragma once

#include <cstddef>
#include <cstdint>

namespace verbatim::datatype {

/// Consecutive bytes in this process or in another. It has the shape of an `iovec`.
struct Range {
  std::uintptr_t address = 0;
  std::size_t length = 0;

  bool operator==(const Range&) const = default;
};

/// How much of a request for address ranges was answered.
struct RangeCount {
  std::size_t ranges = 0;
  std::size_t bytes = 0;
};

}  // namespace verbatim::datatype
