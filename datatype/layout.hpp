#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "datatype/range.hpp"

namespace verbatim::datatype {

/// The normal form of a committed type. Elements repeat without end, one extent apart, so a layout needs no count:
/// `offset` is a position in the stream of their packed bytes. Immutable, and safe to share between threads.
class Layout {
 public:
  /// Never given to another layout of this process, even after this one is gone. Not 0.
  std::uint64_t id() const;
  /// Data bytes in one element.
  std::size_t size() const;
  /// The mean length of a run of consecutive bytes.
  std::size_t mean_block() const;

  void pack(std::uintptr_t base, std::size_t offset, std::span<std::byte> packed) const;
  void unpack(std::uintptr_t base, std::size_t offset, std::span<const std::byte> packed) const;
  /// Lists where up to `bytes` bytes lie, in stream order, until `ranges` is full. No range is empty.
  RangeCount list_ranges(std::uintptr_t base, std::size_t offset, std::size_t bytes, std::span<Range> ranges) const;
  /// One range that covers every element of which the given bytes are part.
  Range footprint(std::uintptr_t base, std::size_t offset, std::size_t bytes) const;

  /// The compact form in which a layout travels to another rank.
  std::vector<std::byte> serialize() const;
  std::size_t serialized_size() const;
  /// Null if the bytes are not a well-formed layout.
  static std::shared_ptr<const Layout> parse(std::span<const std::byte> serialized);
};

}  // namespace verbatim::datatype
