// Cuts lists of address ranges at a byte.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "datatype/range.hpp"

namespace verbatim::transport::tcp {

using datatype::Range;

inline std::size_t total_length(std::span<const Range> ranges) {
  std::size_t total = 0;
  for (const Range range : ranges) total += range.length;
  return total;
}

inline std::vector<Range> leading(std::span<const Range> ranges, std::size_t bytes) {
  std::vector<Range> kept;
  for (; bytes > 0; bytes -= kept.back().length) {
    const Range next = ranges[kept.size()];
    kept.push_back({next.address, std::min(next.length, bytes)});
  }
  return kept;
}

/// Returns how many of the bytes were past the last range.
inline std::size_t drop_leading(std::vector<Range>& ranges, std::size_t bytes) {
  auto first = ranges.begin();
  for (; first != ranges.end() && first->length <= bytes; ++first) bytes -= first->length;
  ranges.erase(ranges.begin(), first);
  if (ranges.empty()) return bytes;
  ranges.front() = {ranges.front().address + bytes, ranges.front().length - bytes};
  return 0;
}

}  // namespace verbatim::transport::tcp
