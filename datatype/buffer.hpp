#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "datatype/kernels/bytes.hpp"
#include "datatype/layout.hpp"
#include "datatype/range.hpp"

namespace verbatim::datatype {

/// Where memory lies, which decides who can copy it.
enum class MemoryKind : std::uint8_t { host, device };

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
  bool is_on_device() const { return kind_ != MemoryKind::host; }
  bool is_contiguous() const { return layout_ == nullptr; }
  /// Whether the processor can use `data` as an array.
  bool is_host_array() const { return is_contiguous() && !is_on_device(); }
  std::uintptr_t base() const { return base_; }
  const Layout* layout() const { return layout_; }
  std::size_t offset() const { return offset_; }
  /// The first byte of a contiguous buffer.
  std::byte* data() const { return reinterpret_cast<std::byte*>(base_); }
  std::size_t mean_block() const { return layout_ ? layout_->mean_block() : size_; }

  Buffer slice(std::size_t at, std::size_t size) const { return {base_, layout_, offset_ + at, size, kind_}; }

  /// The same shape at another address, which may be of another kind.
  Buffer moved_to(std::uintptr_t base, MemoryKind kind) const { return {base, layout_, offset_, size_, kind}; }
  /// The address of some byte of it, if it has any.
  std::uintptr_t some_address() const {
    return layout_ && size_ > 0 ? base_ + layout_->first_byte() + offset_ / layout_->size() * layout_->form().extent
                                : base_;
  }

  /// The packed bytes are in host memory.
  [[gnu::always_inline]] void pack(std::size_t at, std::span<std::byte> packed) const {
    if (is_on_device()) [[unlikely]] {
      pack_from_device(base_, layout_, offset_ + at, packed);
    } else if (layout_) {
      layout_->pack(base_, offset_ + at, packed);
    } else {
      copy_bytes(packed.data(), data() + at, packed.size());
    }
  }

  void unpack(std::size_t at, std::span<const std::byte> packed) const {
    if (is_on_device()) [[unlikely]] {
      unpack_to_device(base_, layout_, offset_ + at, packed);
    } else if (layout_) {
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
  // These take no `this`, which would keep every buffer out of registers.
  [[gnu::cold]] static void pack_from_device(std::uintptr_t base, const Layout* layout, std::size_t offset,
                                             std::span<std::byte> packed);
  [[gnu::cold]] static void unpack_to_device(std::uintptr_t base, const Layout* layout, std::size_t offset,
                                             std::span<const std::byte> packed);

  std::uintptr_t base_ = 0;
  const Layout* layout_ = nullptr;
  std::size_t offset_ = 0;
  std::size_t size_ = 0;
  MemoryKind kind_ = MemoryKind::host;
};

/// Copies all of `from` to the start of `to`, which is at least as long, from layout to layout.
void copy(const Buffer& from, const Buffer& to);

/// Appends the bytes of this process that the ranges name. On a device that is one kernel, as is the reverse.
void gather_into(std::vector<std::byte>& packed, std::span<const Range> ranges, MemoryKind kind);
void scatter_from(std::span<const std::byte> packed, std::span<const Range> ranges, MemoryKind kind);

}  // namespace verbatim::datatype
