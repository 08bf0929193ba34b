#include "tests/datatype/check_layout.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <vector>

#include "datatype/layout.hpp"
#include "tests/datatype/guarded_memory.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using datatype::InstructionSet;
using datatype::Layout;
using datatype::Range;

/// Bytes `offset` onwards of a message, and the index in `memory` of each.
struct Segment {
  std::span<std::byte> memory;
  std::uintptr_t base;
  std::size_t offset;
  std::span<const std::int64_t> indices;
};

void fill(std::span<std::byte> bytes, Random& random) {
  auto state = static_cast<std::uint32_t>(random.between(0, INT32_MAX));
  for (std::byte& byte : bytes) byte = static_cast<std::byte>((state = state * 1664525 + 1013904223) >> 24);
}

bool packs(const Layout& layout, const Segment& segment, std::span<std::byte> packed) {
  layout.pack(segment.base, segment.offset, packed);
  return std::ranges::equal(packed, segment.indices, {}, {}, [&](std::int64_t index) { return segment.memory[index]; });
}

/// Each byte of the segment is inverted, which gives one right answer even where the type overlaps itself.
bool unpacks(const Layout& layout, const Segment& segment, std::span<std::byte> packed) {
  std::vector<std::byte> expected(segment.memory.begin(), segment.memory.end());
  for (std::size_t i = 0; i < packed.size(); ++i) {
    expected[segment.indices[i]] = packed[i] = ~segment.memory[segment.indices[i]];
  }
  layout.unpack(segment.base, segment.offset, packed);
  return std::memcmp(expected.data(), segment.memory.data(), expected.size()) == 0;
}

bool lists_ranges(const Layout& layout, const Segment& segment, std::size_t room) {
  const auto start = reinterpret_cast<std::uintptr_t>(segment.memory.data());
  std::vector<Range> expected;
  for (const std::int64_t index : segment.indices) {
    if (expected.empty() || expected.back().address + expected.back().length != start + index) {
      expected.push_back({start + index, 0});
    }
    ++expected.back().length;
  }
  std::vector<Range> listed, ranges(room);
  for (std::size_t done = 0; done < segment.indices.size();) {
    const auto count = layout.list_ranges(segment.base, segment.offset + done, segment.indices.size() - done, ranges);
    if (count.bytes == 0) return false;
    listed.insert(listed.end(), ranges.data(), ranges.data() + count.ranges);
    done += count.bytes;
  }
  const Range footprint = layout.footprint(segment.base, segment.offset, segment.indices.size());
  const auto covers = [](Range outer, Range inner) {
    return outer.address <= inner.address && inner.address + inner.length <= outer.address + outer.length;
  };
  return listed == expected && covers({start, segment.memory.size()}, footprint) &&
         std::ranges::all_of(listed, [&](Range range) { return covers(footprint, range); });
}

}  // namespace

void check_layout(const Sample& sample, std::int64_t count, Random& random) {
  INFO(count << " of " << sample.text);
  const auto portable = Layout::commit(*sample.type, InstructionSet::portable);
  const auto best = Layout::parse(portable->serialize());
  REQUIRE(best);
  std::vector<std::int64_t> indices = sample.map.bytes(count);
  REQUIRE(portable->size() * count == indices.size());
  REQUIRE(best->size() == portable->size());
  if (indices.empty()) return;

  const auto [lowest, highest] = std::ranges::minmax(indices);
  for (std::int64_t& index : indices) index -= lowest;
  const GuardedMemory user_space(highest - lowest + 1), packed_space(indices.size());
  for (const Edge edge : {Edge::lower, Edge::upper}) {
    const std::span<std::byte> memory = user_space.against(edge, highest - lowest + 1);
    const std::uintptr_t base = reinterpret_cast<std::uintptr_t>(memory.data()) - lowest;
    fill(memory, random);
    for (const Layout* layout : {portable.get(), best.get()}) {
      const std::int64_t total = std::ssize(indices);
      const std::int64_t a = random.between(0, total - 1), b = random.between(0, total - 1);
      const std::array<std::array<std::int64_t, 2>, 4> spans{
          {{0, total}, {std::min(a, b), std::max(a, b) + 1}, {a, total}, {b, std::min(total, b + a % 40 + 1)}}};
      for (const auto [first, last] : spans) {
        INFO("bytes " << first << " to " << last << (layout == best.get() ? "" : ", portable"));
        const Segment segment{memory, base, static_cast<std::size_t>(first), {&indices[first], indices.data() + last}};
        const std::span<std::byte> packed = packed_space.against(edge, last - first);
        REQUIRE(packs(*layout, segment, packed));
        REQUIRE(unpacks(*layout, segment, packed));
        REQUIRE(lists_ranges(*layout, segment, random.between(1, 40)));
      }
    }
  }
}

}  // namespace verbatim::tests
