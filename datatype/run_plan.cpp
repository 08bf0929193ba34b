// Copies any byte range of a layout. At each level the range is a partial head, whole copies for a kernel, and a
// partial tail, so no state is kept between calls and a seek costs one division or binary search per level.
#include <algorithm>
#include <type_traits>

#include "datatype/plan.hpp"

namespace verbatim::datatype {
namespace {

Strided strided(const Step& loop, Address address) { return {address, loop.stride, loop.count}; }
Listed listed(const Step& index, Address address) { return {address, index.offsets.data(), index.count}; }

/// Shares bytes `from` to `from + bytes` of the copies of `step` at `places` between a walker's `part` and `whole`.
template <class Walker, class Places>
void split(const Walker& walker, const Step& step, const Places& places, std::size_t from, std::size_t bytes,
           Address packed) {
  std::size_t index = 0;
  if (from >= step.size) {
    index = from / step.size;
    from %= step.size;
  }
  if (from > 0) {
    const std::size_t head = std::min(bytes, step.size - from);
    walker.part(step, places[index++], from, head, packed);
    packed += head;
    bytes -= head;
  }
  if (bytes >= step.size) {
    const std::size_t count = bytes == step.size ? 1 : bytes / step.size;
    walker.whole(step, places.slice(index, count), packed);
    index += count;
    packed += count * step.size;
    bytes -= count * step.size;
  }
  if (bytes > 0) walker.part(step, places[index], 0, bytes, packed);
}

/// Walks one column, a nest of loops and index lists over one block, and copies its neighbours along with it.
template <Direction direction>
struct CrosswiseWalker {
  const Kernel<Columns>& kernel;
  Columns columns;

  template <class Places>
  void whole(const Step& step, const Places& places, Address packed) const {
    if (step.kind == Step::Kind::block) return kernel.run<direction>(columns, places, packed);
    for (std::size_t i = 0; i < places.count; ++i) part(step, places[i], 0, step.size, packed + i * step.size);
  }

  void part(const Step& step, Address address, std::size_t from, std::size_t bytes, Address packed) const {
    if (step.kind == Step::Kind::loop) return split(*this, *step.body, strided(step, address), from, bytes, packed);
    if (step.kind == Step::Kind::index) return split(*this, *step.body, listed(step, address), from, bytes, packed);
    for (std::size_t i = 0; i < columns.count; ++i) {
      move_bytes<direction>(address + i * columns.spacing + from, packed + i * columns.pitch, bytes);
    }
  }
};

template <Direction direction>
struct Walker {
  /// One row of whole copies.
  template <class Places>
  [[gnu::always_inline]] void whole(const Step& step, const Places& places, Address packed) const {
    if (step.is_leaf()) return leaf(step, places, packed);
    if constexpr (std::is_same_v<Places, Strided>) {
      if (is_plain_loop(step, step.size) && step.body->is_leaf()) {
        return leaf(*step.body, Strided{places.address, step.stride, step.count, places.stride, places.count}, packed);
      }
    }
    one_by_one(step, places, packed);
  }

  /// Some of the bytes of one copy.
  void part(const Step& step, Address address, std::size_t from, std::size_t bytes, Address packed) const {
    switch (step.kind) {
      case Step::Kind::block: return move_bytes<direction>(address + from, packed, bytes);
      case Step::Kind::loop: return loop(step, address, from, bytes, packed);
      case Step::Kind::index: return split(*this, *step.body, listed(step, address), from, bytes, packed);
      case Step::Kind::block_list: return block_list(step, address, from, bytes, packed);
      case Step::Kind::sequence: return sequence(step, address, from, bytes, packed);
    }
  }

  /// Whether the step is a loop with no better way to copy that many bytes than body by body.
  static bool is_plain_loop(const Step& step, std::size_t bytes) {
    if (step.kind != Step::Kind::loop) return false;
    if (step.tile_kernel) return bytes <= step.body->size;
    return direction == Direction::unpack || !step.squeeze || bytes / shortest_squeeze < step.body->size;
  }

 private:
  template <class Places>
  void one_by_one(const Step& step, const Places& places, Address packed) const {
    for (std::size_t i = 0; i < places.count; ++i, packed += step.size) {
      if (step.kind == Step::Kind::index) {
        whole(*step.body, listed(step, places[i]), packed);
      } else if (is_plain_loop(step, step.size)) {
        whole(*step.body, strided(step, places[i]), packed);
      } else {
        part(step, places[i], 0, step.size, packed);
      }
    }
  }

  void loop(const Step& step, Address address, std::size_t from, std::size_t bytes, Address packed) const {
    if (is_plain_loop(step, bytes)) return split(*this, *step.body, strided(step, address), from, bytes, packed);
    if (step.tile_kernel) return crosswise(step, address, from, bytes, packed);
    squeezed(step, address, from, bytes, packed);
  }

  template <class Places>
  [[gnu::always_inline]] static void leaf(const Step& step, const Places& places, Address packed) {
    if (step.program) return step.program->run<direction>(places, packed);
    if (step.kind == Step::Kind::block) return step.block_kernel.run<direction>(step.size, places, packed);
    step.block_list_kernel.run<direction>(step.blocks, places, packed);
  }

  [[gnu::noinline]] void squeezed(const Step& step, Address address, std::size_t from, std::size_t bytes,
                                  Address packed) const {
    const Step& body = *step.body;
    const Strided places = strided(step, address);
    const std::size_t first = (from + body.size - 1) / body.size;
    std::size_t done = first * body.size - from;
    if (done > 0) split(*this, body, places, from, done, packed);
    done += body.size * step.squeeze->pack(places[first], (bytes - done) / body.size, packed + done);
    split(*this, body, places, from + done, bytes - done, packed + done);
  }

  /// The range starts part of the way down one column and ends part of the way down another. Cutting every column at
  /// those two heights gives up to three rectangles, which between them visit each row of memory once.
  [[gnu::noinline]] void crosswise(const Step& step, Address address, std::size_t from, std::size_t bytes,
                                   Address packed) const {
    const Step& column = *step.body;
    if (bytes == step.size) {
      const CrosswiseWalker<direction> walker{*step.tile_kernel, {step.cell, step.count, step.stride, column.size}};
      return walker.part(column, address, 0, column.size, packed);
    }
    const std::size_t to = from + bytes;
    const auto [upper_cut, lower_cut] = std::minmax({from % column.size, to % column.size});
    for (const auto [top, bottom] : {std::array{0UL, upper_cut}, {upper_cut, lower_cut}, {lower_cut, column.size}}) {
      const std::size_t left = from / column.size + (top < from % column.size ? 1 : 0);
      const std::size_t right = to / column.size + (top < to % column.size ? 1 : 0);
      if (top == bottom) continue;
      const CrosswiseWalker<direction> walker{*step.tile_kernel, {step.cell, right - left, step.stride, column.size}};
      walker.part(column, address + left * step.stride, top, bottom - top, packed + (left * column.size + top - from));
    }
  }

  [[gnu::noinline]] static void block_list(const Step& step, Address address, std::size_t from, std::size_t bytes,
                                           Address packed) {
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

  [[gnu::noinline]] void sequence(const Step& step, Address address, std::size_t from, std::size_t bytes,
                                  Address packed) const {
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
  if (bytes == 0) return;
  base += first_byte_;
  // A short message cannot afford the general walk, and nearly always is whole elements.
  if (from == 0 && Walker<direction>::is_plain_loop(elements_, bytes)) {
    const Step& body = *elements_.body;
    const std::size_t count = bytes == body.size ? 1 : bytes / body.size;
    if (count * body.size == bytes)
      return Walker<direction>().whole(body, Strided{base, elements_.stride, count}, packed);
  }
  Walker<direction>().part(elements_, base, from, bytes, packed);
}

template void Plan::run<Direction::pack>(Address, std::size_t, std::size_t, Address) const;
template void Plan::run<Direction::unpack>(Address, std::size_t, std::size_t, Address) const;

}  // namespace verbatim::datatype
