// Cuts lists of address ranges at a byte.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "datatype/range.hpp"

namespace verbatim::datatype {

inline std::size_t total_length(std::span<const Range> ranges) {
  std::size_t total = 0;
  for (const Range range : ranges) total += range.length;
  return total;
}

/// The leading ranges that hold up to `bytes`, where each range also takes `overhead` of them.
inline std::vector<Range> leading(std::span<const Range> ranges, std::size_t bytes, std::size_t overhead = 0) {
  std::vector<Range> kept;
  for (const Range range : ranges) {
    if (bytes <= overhead) break;
    kept.push_back({range.address, std::min(range.length, bytes - overhead)});
    bytes -= overhead + kept.back().length;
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

}  // namespace verbatim::datatype
