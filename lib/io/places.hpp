// Where in a file the bytes of an access lie. It is a layout whose addresses are offsets in the file, so it takes the
// memory of its description, and the pack kernels serve for any copy of a part of the file.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "datatype/buffer.hpp"
#include "lib/io/storage.hpp"

namespace verbatim::io {

using datatype::Buffer;

class Places {
 public:
  Places() = default;
  Places(Offset start, std::size_t size) : bytes_(start, nullptr, 0, size) {}
  /// `size` bytes, from byte `from` of the elements at `base`.
  Places(Offset base, std::shared_ptr<const datatype::Layout> layout, std::size_t from, std::size_t size);

  std::size_t size() const { return bytes_.size(); }
  bool empty() const { return size() == 0; }
  /// An estimate of how many runs of consecutive bytes there are. It is exact after `trimmed`.
  std::size_t runs() const { return empty() ? 0 : std::max<std::size_t>(size() / bytes_.mean_block(), 1); }
  /// The offset in the file of one of the bytes.
  Offset offset_of(std::size_t at) const;
  Places slice(std::size_t at, std::size_t size) const;

  /// Calls `visit(offset, length)` for each run, until that returns false.
  void for_each_run(auto visit) const {
    std::array<datatype::Range, 64> ranges;
    for (std::size_t at = 0; at < size();) {
      const datatype::RangeCount listed = bytes_.list_ranges(at, size() - at, ranges);
      for (const datatype::Range& run : std::span(ranges).first(listed.ranges)) {
        if (!visit(static_cast<Offset>(run.address), run.length)) return;
      }
      at += listed.bytes;
    }
  }

  // The rest is for places that are in order: each byte lies after the one before it.
  Offset begin() const { return offset_of(0); }
  Offset end() const { return offset_of(size() - 1) + 1; }
  std::size_t bytes_before(Offset offset) const;
  /// The same bytes, with a layout that describes no others.
  Places trimmed() const;
  /// Where the bytes lie in a `copy` of the file from `start` on.
  Buffer in_copy(const std::byte* copy, Offset start) const {
    return {bytes_.base() + reinterpret_cast<std::uintptr_t>(copy) - start, bytes_.layout(), bytes_.offset(), size()};
  }

  /// The compact form in which trimmed places travel.
  std::vector<std::byte> serialize() const;
  static Places parse(std::span<const std::byte> message);

 private:
  std::shared_ptr<const datatype::Layout> layout_;
  Buffer bytes_;
};

}  // namespace verbatim::io
