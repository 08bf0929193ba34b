// Copies any byte range of a layout. At each level the range is a partial head, whole copies for a kernel, and a
// partial tail, so no state is kept between calls and a seek costs one division or binary search per level.
#include <algorithm>
#include <type_traits>

#include "datatype/plan.hpp"

namespace verbatim::datatype {
namespace {

template <Direction direction>
struct Walk {
  /// Bytes `from` to `from + bytes` of the copies of `step` at `places`.
  template <class Places>
  static void repeated(const Step& step, const Places& places, std::size_t from, std::size_t bytes, Address packed) {
    std::size_t index = 0;
    if (from >= step.size) {
      index = from / step.size;
      from %= step.size;
    }
    if (from > 0) {
      const std::size_t head = std::min(bytes, step.size - from);
      part(step, places[index++], from, head, packed);
      packed += head;
      bytes -= head;
    }
    if (bytes >= step.size) {
      const std::size_t count = bytes == step.size ? 1 : bytes / step.size;
      whole(step, places.slice(index, count), packed);
      index += count;
      packed += count * step.size;
      bytes -= count * step.size;
    }
    if (bytes > 0) part(step, places[index], 0, bytes, packed);
  }

  template <class Places>
  static void leaf(const Step& step, const Places& places, Address packed) {
    if (step.program) return step.program->run<direction>(places, packed);
    if (step.kind == Step::Kind::block) return step.block_kernel.run<direction>(step.size, places, packed);
    step.block_list_kernel.run<direction>(step.blocks, places, packed);
  }

  /// One row of whole copies.
  template <class Places>
  static void whole(const Step& step, const Places& places, Address packed) {
    if (step.is_leaf()) return leaf(step, places, packed);
    if constexpr (std::is_same_v<Places, Strided>) {
      if (step.kind == Step::Kind::loop && step.body->is_leaf()) {
        return leaf(*step.body, Strided{places.address, step.stride, step.count, places.stride, places.count}, packed);
      }
    }
    for (std::size_t i = 0; i < places.count; ++i, packed += step.size) {
      if (step.kind == Step::Kind::index) {
        whole(*step.body, Listed{places[i], step.offsets.data(), step.count}, packed);
      } else if (step.kind == Step::Kind::loop) {
        whole(*step.body, Strided{places[i], step.stride, step.count}, packed);
      } else {
        sequence(step, places[i], 0, step.size, packed);
      }
    }
  }

  /// Some of the bytes of one copy.
  static void part(const Step& step, Address address, std::size_t from, std::size_t bytes, Address packed) {
    switch (step.kind) {
      case Step::Kind::block: return move_bytes<direction>(address + from, packed, bytes);
      case Step::Kind::loop:
        return repeated(*step.body, Strided{address, step.stride, step.count}, from, bytes, packed);
      case Step::Kind::index:
        return repeated(*step.body, Listed{address, step.offsets.data(), step.count}, from, bytes, packed);
      case Step::Kind::block_list: return block_list(step, address, from, bytes, packed);
      case Step::Kind::sequence: return sequence(step, address, from, bytes, packed);
    }
  }

  static void block_list(const Step& step, Address address, std::size_t from, std::size_t bytes, Address packed) {
    const auto start_of = [&](std::size_t index) -> std::size_t { return step.starts[index] - step.starts[0]; };
    const auto block_at = [&](std::size_t position) -> std::size_t {
      const std::int64_t in_node = step.starts[0] + static_cast<std::int64_t>(position);
      return std::ranges::upper_bound(step.starts, in_node) - step.starts.begin() - 1;
    };
    const std::size_t first = block_at(from);
    const std::size_t last = block_at(from + bytes - 1);
    const std::size_t head = first == last ? bytes : start_of(first + 1) - from;
    move_bytes<direction>(address + step.blocks[first].offset + (from - start_of(first)), packed, head);
    if (first == last) return;
    const std::span between = step.blocks.subspan(first + 1, last - first - 1);
    step.block_list_kernel.run<direction>(between, Strided{address, 0, 1}, packed + head);
    const std::size_t done = start_of(last) - from;
    move_bytes<direction>(address + step.blocks[last].offset, packed + done, bytes - done);
  }

  static void sequence(const Step& step, Address address, std::size_t from, std::size_t bytes, Address packed) {
    auto item = step.items.begin();
    if (from > 0) item = std::ranges::upper_bound(step.items, from, {}, &Step::Item::start) - 1;
    for (from -= item->start; bytes > 0; ++item, from = 0) {
      const std::size_t length = std::min(bytes, item->step->size - from);
      if (length == item->step->size) {
        whole(*item->step, Strided{address + item->offset, 0, 1}, packed);
      } else {
        part(*item->step, address + item->offset, from, length, packed);
      }
      packed += length;
      bytes -= length;
    }
  }
};

}  // namespace

template <Direction direction>
void Plan::run(Address base, std::size_t from, std::size_t bytes, Address packed) const {
  if (bytes == 0 || !unit_) return;
  base += first_byte_;
  if (unit_->kind == Step::Kind::block && unit_->size == unit_stride_) {
    return move_bytes<direction>(base + from, packed, bytes);
  }
  Walk<direction>::repeated(*unit_, Strided{base, unit_stride_, SIZE_MAX}, from, bytes, packed);
}

template void Plan::run<Direction::pack>(Address, std::size_t, std::size_t, Address) const;
template void Plan::run<Direction::unpack>(Address, std::size_t, std::size_t, Address) const;

}  // namespace verbatim::datatype
