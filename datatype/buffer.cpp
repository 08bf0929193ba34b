#include "datatype/buffer.hpp"

#include <algorithm>
#include <array>

namespace verbatim::datatype {
namespace {

/// Blocks of this size are worth a call each, to copy their bytes once instead of twice.
constexpr std::size_t large_block = 512;

/// Calls `visit(at, bytes)` for each run of consecutive bytes among the first `size` of the buffer.
template <class Visit>
void for_each_run(const Buffer& buffer, std::size_t size, Visit visit) {
  std::array<Range, 64> ranges;
  for (std::size_t at = 0; at < size;) {
    for (const Range& range : std::span(ranges).first(buffer.list_ranges(at, size - at, ranges).ranges)) {
      visit(at, std::span(reinterpret_cast<std::byte*>(range.address), range.length));
      at += range.length;
    }
  }
}

/// Small blocks on both sides go through a stage that stays in the cache, so that each side uses its own kernel.
void copy_in_stages(const Buffer& from, const Buffer& to) {
  alignas(64) std::array<std::byte, 16384> stage;
  for (std::size_t at = 0; at < from.size(); at += stage.size()) {
    const std::span packed(stage.data(), std::min(stage.size(), from.size() - at));
    from.pack(at, packed);
    to.unpack(at, packed);
  }
}

}  // namespace

void copy(const Buffer& from, const Buffer& to) {
  if (to.is_contiguous()) {
    from.pack(0, {to.data(), from.size()});
  } else if (from.is_contiguous()) {
    to.unpack(0, {from.data(), from.size()});
  } else if (std::min(from.mean_block(), to.mean_block()) < large_block) {
    copy_in_stages(from, to);
  } else if (to.mean_block() >= from.mean_block()) {
    for_each_run(to, from.size(), [&](std::size_t at, std::span<std::byte> run) { from.pack(at, run); });
  } else {
    for_each_run(from, from.size(), [&](std::size_t at, std::span<std::byte> run) { to.unpack(at, run); });
  }
}

}  // namespace verbatim::datatype
