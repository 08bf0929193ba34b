// Serialised layouts. One that is accepted must list the bytes that it is asked for, within its own footprint.
#include <array>
#include <cstdint>

#include "datatype/layout.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace verbatim::datatype;
  const auto layout = Layout::parse(std::as_bytes(std::span(data, size)));
  if (!layout || layout->size() == 0) return 0;
  if (!Layout::parse(layout->serialize())) __builtin_trap();
  for (const std::size_t offset : {std::size_t{0}, layout->size() / 2, layout->size() - 1}) {
    std::array<Range, 16> ranges;
    const std::size_t wanted = layout->size() - offset;
    const RangeCount listed = layout->list_ranges(0, offset, wanted, ranges);
    const Range footprint = layout->footprint(0, offset, wanted);
    if (listed.bytes == 0 || listed.bytes > wanted) __builtin_trap();
    for (const Range range : std::span(ranges).first(listed.ranges)) {
      if (range.length == 0 || range.address - footprint.address + range.length > footprint.length) __builtin_trap();
    }
  }
  return 0;
}
