#include "lib/io/independent.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "lib/objects/error.hpp"

namespace verbatim::io {
namespace {

std::unique_ptr<std::byte[]> make_stage(std::size_t size) {
  return objects::with_memory_for("a file's buffer", [&] { return std::make_unique_for_overwrite<std::byte[]>(size); });
}

/// The kernel gathers or scatters the memory of each run.
std::size_t move_directly(Storage& storage, Direction direction, const Places& places, const Buffer& memory) {
  std::array<datatype::Range, 256> ranges;
  std::size_t at = 0;
  places.for_each_run([&](Offset offset, std::size_t length) {
    while (length > 0) {
      const datatype::RangeCount listed = memory.list_ranges(at, length, ranges);
      const std::size_t moved = storage.move(direction, offset, std::span(ranges).first(listed.ranges));
      at += moved;
      if (moved < listed.bytes) return false;
      offset += static_cast<Offset>(moved);
      length -= moved;
    }
    return true;
  });
  return at;
}

/// Small blocks of memory are packed first, as is memory that the kernel cannot reach.
std::size_t move_runs(Storage& storage, Direction direction, const Places& places, const Buffer& memory,
                      std::size_t stage_size) {
  constexpr std::size_t long_block = 1024;
  if (memory.kind() == datatype::MemoryKind::host && (memory.is_contiguous() || memory.mean_block() >= long_block))
    return move_directly(storage, direction, places, memory);
  const auto stage = make_stage(std::min(stage_size, places.size()));
  for (std::size_t at = 0; at < places.size(); at += stage_size) {
    const std::size_t size = std::min(stage_size, places.size() - at);
    if (direction == Direction::write) memory.pack(at, {stage.get(), size});
    const std::size_t moved = move_directly(storage, direction, places.slice(at, size), {stage.get(), size});
    if (direction == Direction::read) memory.unpack(at, {stage.get(), moved});
    if (moved < size) return at + moved;
  }
  return places.size();
}

/// Reads a buffer's worth of the file at a time, and picks the view's bytes from it.
std::size_t read_through_sieve(Storage& storage, const Places& places, const Buffer& memory,
                               const IndependentHints& hints) {
  const std::size_t stage_size = std::min<std::size_t>(hints.read_buffer_size, places.end() - places.begin());
  const auto stage = make_stage(stage_size);
  for (std::size_t at = 0; at < places.size();) {
    Places part = places.slice(at, std::min(stage_size, places.size() - at));
    const Offset start = part.begin();
    part =
        part.slice(0, part.bytes_before(start + std::min<Offset>(static_cast<Offset>(stage_size), INT64_MAX - start)));
    const std::size_t stretch = part.end() - start;
    std::size_t moved = 0;
    if (stretch > part.size() && is_worth_sieving(storage, hints.sieving, stretch, part.runs())) {
      moved =
          part.bytes_before(start + static_cast<Offset>(storage.move(Direction::read, start, stage.get(), stretch)));
      if (moved > 0) datatype::copy(part.slice(0, moved).in_copy(stage.get(), start), memory.slice(at, moved));
    } else {
      moved = move_runs(storage, Direction::read, part, memory.slice(at, part.size()), stage_size);
    }
    at += moved;
    if (moved < part.size()) return at;
  }
  return places.size();
}

}  // namespace

bool is_worth_sieving(const Storage& storage, Choice sieving, std::size_t stretch, std::size_t runs) {
  // A system call costs about as much as moving one of the file system's blocks.
  return sieving == Choice::automatic ? stretch / storage.block_size() < runs : sieving == Choice::enable;
}

std::size_t move_independently(Storage& storage, const Transfer& transfer, const IndependentHints& hints) {
  const auto& [direction, places, is_in_order, memory] = transfer;
  if (direction == Direction::write) return move_runs(storage, direction, places, memory, hints.write_buffer_size);
  const bool may_sieve = is_in_order && places.runs() > 1 && !storage.is_stream();
  if (may_sieve && is_worth_sieving(storage, hints.sieving, places.size(), places.runs()))
    return read_through_sieve(storage, places, memory, hints);
  return move_runs(storage, direction, places, memory, hints.read_buffer_size);
}

}  // namespace verbatim::io
