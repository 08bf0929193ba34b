#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "datatype/kernels/bytes.hpp"
#include "datatype/layout.hpp"
#include "datatype/range.hpp"

namespace verbatim::datatype {

/// Where memory lies, which decides who can copy it.
enum class MemoryKind : std::uint8_t { host };

/// The bytes of one message and where they lie in memory. A view: it owns neither the memory nor the layout.
/// Every operation takes the position `at` which it starts, which may be any byte, even inside an element.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const void* start, std::size_t size) : base_(reinterpret_cast<std::uintptr_t>(start)), size_(size) {}
  /// `size` bytes, from byte `offset` of the elements at `base`. Without a layout they are contiguous.
  Buffer(std::uintptr_t base, const Layout* layout, std::size_t offset, std::size_t size,
         MemoryKind kind = MemoryKind::host)
      : base_(layout ? base : base + offset), layout_(layout), offset_(layout ? offset : 0), size_(size), kind_(kind) {}

  /// `count` elements at `start`. The buffer is contiguous if their bytes are.
  static Buffer of_elements(const void* start, std::size_t count, const Layout& layout) {
    const auto base = reinterpret_cast<std::uintptr_t>(start);
    const std::size_t size = count * layout.size();
    if (layout.is_contiguous() || size == 0 || (count == 1 && layout.is_one_block())) {
      return {base + layout.first_byte(), nullptr, 0, size};
    }
    return {base, &layout, 0, size};
  }

  std::size_t size() const { return size_; }
  MemoryKind kind() const { return kind_; }
  bool is_contiguous() const { return layout_ == nullptr; }
  std::uintptr_t base() const { return base_; }
  const Layout* layout() const { return layout_; }
  std::size_t offset() const { return offset_; }
  /// The first byte of a contiguous buffer.
  std::byte* data() const { return reinterpret_cast<std::byte*>(base_); }
  std::size_t mean_block() const { return layout_ ? layout_->mean_block() : size_; }

  Buffer slice(std::size_t at, std::size_t size) const { return {base_, layout_, offset_ + at, size, kind_}; }

  void pack(std::size_t at, std::span<std::byte> packed) const {
    if (layout_) {
      layout_->pack(base_, offset_ + at, packed);
    } else {
      copy_bytes(packed.data(), data() + at, packed.size());
    }
  }

  void unpack(std::size_t at, std::span<const std::byte> packed) const {
    if (layout_) {
      layout_->unpack(base_, offset_ + at, packed);
    } else {
      copy_bytes(data() + at, packed.data(), packed.size());
    }
  }

  /// Lists where `bytes` bytes lie, or as many of them as `ranges` has room for. Neither may be empty.
  RangeCount list_ranges(std::size_t at, std::size_t bytes, std::span<Range> ranges) const {
    if (layout_) return layout_->list_ranges(base_, offset_ + at, bytes, ranges);
    ranges[0] = {base_ + at, bytes};
    return {1, bytes};
  }

  /// One range that covers all the bytes, and the gaps between them.
  Range footprint() const { return layout_ ? layout_->footprint(base_, offset_, size_) : Range{base_, size_}; }

 private:
  std::uintptr_t base_ = 0;
  const Layout* layout_ = nullptr;
  std::size_t offset_ = 0;
  std::size_t size_ = 0;
  MemoryKind kind_ = MemoryKind::host;
};

/// Copies all of `from` to the start of `to`, which is at least as long, from layout to layout.
void copy(const Buffer& from, const Buffer& to);

}  // namespace verbatim::datatype
