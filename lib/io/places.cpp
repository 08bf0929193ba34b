#include "lib/io/places.hpp"

#include <cstring>
#include <ranges>
#include <stdexcept>
#include <utility>

#include "datatype/excerpt.hpp"

namespace verbatim::io {

using datatype::Layout;

Places::Places(Offset base, std::shared_ptr<const Layout> layout, std::size_t from, std::size_t size)
    : layout_(std::move(layout)), bytes_(base, layout_.get(), from, size) {
  if (size == 0) {
    *this = {};
  } else if (layout_->is_contiguous()) {
    *this = {offset_of(0), size};
  }
}

Offset Places::offset_of(std::size_t at) const {
  datatype::Range range;
  bytes_.list_ranges(at, 1, {&range, 1});
  return static_cast<Offset>(range.address);
}

Places Places::slice(std::size_t at, std::size_t size) const {
  Places part = *this;
  part.bytes_ = bytes_.slice(at, size);
  return part;
}

std::size_t Places::bytes_before(Offset offset) const {
  if (empty() || offset <= begin()) return 0;
  if (offset >= end()) return size();
  if (!layout_) return offset - begin();
  const auto positions = std::views::iota(std::size_t{0}, size());
  return *std::ranges::partition_point(positions, [&](std::size_t at) { return offset_of(at) < offset; });
}

Places Places::trimmed() const {
  if (empty() || !layout_) return *this;
  if (std::cmp_equal(end() - begin(), size())) return {begin(), size()};
  if (bytes_.offset() == 0 && size() == layout_->size()) return *this;
  auto form =
      datatype::excerpt(layout_->form(), static_cast<std::int64_t>(bytes_.offset()), static_cast<std::int64_t>(size()));
  return {static_cast<Offset>(bytes_.base()),
          std::make_shared<const Layout>(std::move(form), datatype::best_instruction_set()), 0, size()};
}

std::vector<std::byte> Places::serialize() const {
  std::vector<std::byte> message = layout_ ? layout_->serialize() : std::vector<std::byte>();
  const std::array<std::uint64_t, 2> trailer{bytes_.base(), size()};
  message.resize(message.size() + sizeof trailer);
  std::memcpy(message.data() + message.size() - sizeof trailer, trailer.data(), sizeof trailer);
  return message;
}

Places Places::parse(std::span<const std::byte> message) {
  std::array<std::uint64_t, 2> trailer{};
  std::memcpy(trailer.data(), message.last(sizeof trailer).data(), sizeof trailer);
  const auto base = static_cast<Offset>(trailer[0]);
  if (message.size() == sizeof trailer) return {base, trailer[1]};
  std::shared_ptr<const Layout> layout = Layout::parse(message.first(message.size() - sizeof trailer));
  if (!layout) throw std::runtime_error("a rank has sent a malformed view of a file");
  return {base, std::move(layout), 0, trailer[1]};
}

}  // namespace verbatim::io
