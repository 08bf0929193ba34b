#include "datatype/buffer.hpp"

#include <algorithm>
#include <array>

#include "datatype/device_memory.hpp"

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

/// Calls `use` with one buffer of all the ranges.
void with_device_ranges(std::span<const Range> ranges, auto use) {
  if (ranges.empty()) return;
  const std::uintptr_t base = ranges.front().address;
  Node list;
  for (const Range range : ranges)
    list.pieces.push_back({static_cast<std::int64_t>(range.address - base), static_cast<std::int64_t>(range.length)});
  merge_touching_blocks(list.pieces);
  if (list.pieces.size() == 1) return use(Buffer(base, nullptr, 0, list.pieces.front().size, MemoryKind::device));
  NormalForm form;
  form.root = form.add(std::move(list));
  const Layout layout(std::move(form), InstructionSet::portable);
  use(Buffer(base, &layout, 0, layout.size(), MemoryKind::device));
}

}  // namespace

void Buffer::pack_from_device(std::uintptr_t base, const Layout* layout, std::size_t offset,
                              std::span<std::byte> packed) {
  device_memory().copy({base, layout, offset, packed.size(), MemoryKind::device}, {packed.data(), packed.size()});
}

void Buffer::unpack_to_device(std::uintptr_t base, const Layout* layout, std::size_t offset,
                              std::span<const std::byte> packed) {
  device_memory().copy({packed.data(), packed.size()}, {base, layout, offset, packed.size(), MemoryKind::device});
}

void gather_into(std::vector<std::byte>& packed, std::span<const Range> ranges, MemoryKind kind) {
  if (kind == MemoryKind::device) {
    return with_device_ranges(ranges, [&](const Buffer& all) {
      packed.resize(packed.size() + all.size());
      all.pack(0, std::span(packed).last(all.size()));
    });
  }
  for (const Range range : ranges) {
    const auto* start = reinterpret_cast<const std::byte*>(range.address);
    packed.insert(packed.end(), start, start + range.length);
  }
}

void scatter_from(std::span<const std::byte> packed, std::span<const Range> ranges, MemoryKind kind) {
  if (kind == MemoryKind::device) return with_device_ranges(ranges, [&](const Buffer& all) { all.unpack(0, packed); });
  for (const Range range : ranges) {
    std::memcpy(reinterpret_cast<void*>(range.address), packed.data(), range.length);
    packed = packed.subspan(range.length);
  }
}

void copy(const Buffer& from, const Buffer& to) {
  if (from.is_on_device() || to.is_on_device()) [[unlikely]] {
    device_memory().copy(from, to);
  } else if (to.is_contiguous()) {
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
