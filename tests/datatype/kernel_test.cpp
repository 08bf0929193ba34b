// Families of layouts that together reach every kernel, each against the oracle.
#include <algorithm>

#include "datatype/kernels/bytes.hpp"
#include "datatype/layout.hpp"
#include "tests/datatype/check_layout.hpp"
#include "tests/datatype/guarded_memory.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

/// `count` offsets, at least `step` apart, that follow no pattern.
std::vector<std::int64_t> scattered(std::int64_t count, std::int64_t step, Random& random) {
  std::vector<std::int64_t> offsets{0};
  while (std::ssize(offsets) < count) offsets.push_back(offsets.back() + step + random.between(1, 30));
  std::swap(offsets[1], offsets.back());
  return offsets;
}

void check_at_all_kinds_of_places(const Sample& shape, Random& random) {
  const std::int64_t span = shape.type->true_extent();
  check_layout(resized(shape, 0, span + 3), 70, random);
  check_layout(hvector(3, 1, 30 * span + 99, hvector(27, 1, -span - 1, shape)), 1, random);
  check_layout(hindexed_block(1, scattered(67, span, random), shape), 1, random);
}

TEST_CASE("blocks of every width") {
  Random random(1);
  for (std::int64_t width = 1; width < 30000; width += width < 70 ? 1 : width < 400 ? 7 : width) {
    check_at_all_kinds_of_places(contiguous(width, basic(1)), random);
  }
}

TEST_CASE("contiguous bytes of every length round each limit, at every alignment, by every copier") {
  using datatype::Copier;
  const bool has_avx2 = datatype::best_instruction_set() >= datatype::InstructionSet::avx2;
  constexpr std::size_t margin = 33;
  const GuardedMemory source(1'100'000);
  for (const std::size_t least : {0, 2040, (1 << 20) - 1}) {
    for (std::size_t size = least; size < least + (least < 4096 ? 150 : 3); ++size) {
      for (std::size_t shift = 0; shift < margin; shift += least < 4096 ? 1 : 15) {
        const std::span from = source.against(shift % 2 ? Edge::lower : Edge::upper, size);
        for (std::size_t at = 0; at < size; ++at) from[at] = static_cast<std::byte>(1 + (at + shift) % 251);
        std::vector<std::byte> to(size + 2 * margin), expected = to;
        std::ranges::copy(from, expected.data() + shift);
        datatype::copy_bytes(to.data() + shift, from.data(), size);
        CAPTURE(size, shift);
        REQUIRE((to == expected));

        if (size <= datatype::longest_short_copy) continue;
        for (const Copier copier : {Copier::c_library, Copier::vectors, Copier::string_move}) {
          if (copier == Copier::vectors && !has_avx2) continue;
          std::ranges::fill(to, std::byte{});
          datatype::copy_with(copier, to.data() + shift, from.data(), size);
          CAPTURE(copier);
          REQUIRE((to == expected));
        }
      }
    }
  }
}

TEST_CASE("structs with every choice of up to five field widths") {
  Random random(2);
  for (int choice = 1; choice < 6 * 6 * 6 * 6 * 6; ++choice) {
    std::vector<int> digits;
    for (int rest = choice; rest > 0; rest /= 6) digits.push_back(rest % 6);
    if (!std::ranges::is_sorted(digits) || digits[0] == 0) continue;
    std::vector<Field> fields;
    fields.reserve(digits.size());
    for (const int digit : digits) fields.push_back({basic(1 << (digit - 1)), 1, 19 * std::ssize(fields)});
    std::swap(fields.front(), fields.back());
    check_at_all_kinds_of_places(structure(fields), random);
  }
}

TEST_CASE("structs with many fields, short and long") {
  Random random(3);
  for (const std::int64_t longest : {3, 20, 300}) {
    for (std::int64_t count = 5; count < 40; count += 4) {
      std::vector<std::int64_t> lengths(count);
      for (std::int64_t& length : lengths) length = random.between(1, longest);
      check_at_all_kinds_of_places(hindexed(lengths, scattered(count, longest, random), basic(1)), random);
    }
  }
}

TEST_CASE("small shapes with small gaps") {
  Random random(4);
  for (std::int64_t width = 1; width <= 8; ++width) {
    for (std::int64_t stride = -9; stride <= 33; ++stride) {
      check_layout(hvector(random.between(300, 600), width, stride, basic(1)), 2, random);
    }
  }
  for (std::int64_t extent = 6; extent <= 20; ++extent) {
    check_layout(resized(structure({{basic(2), 1, 4}, {basic(1), 1, 0}, {basic(1), 1, 2}}), 0, extent), 399, random);
  }
}

TEST_CASE("a triangle") {
  Random random(5);
  std::vector<std::int64_t> lengths, displacements;
  for (std::int64_t row = 0; row < 300; ++row) {
    lengths.push_back(300 - row);
    displacements.push_back(row * 301 * 16);
  }
  check_layout(hindexed(lengths, displacements, basic(16)), 1, random);
}

TEST_CASE("transposes of every element width and of awkward sizes") {
  Random random(6);
  for (const std::int64_t width : {1, 2, 3, 4, 8, 12, 16, 24, 32}) {
    for (const std::int64_t spacing : {width, width + 4}) {
      const std::int64_t rows = random.between(65, 150), columns = random.between(65, 90);
      const Sample column = hvector(rows, width, (columns + 1) * spacing, basic(1));
      check_layout(resized(column, 0, spacing), columns, random);
      check_layout(hvector(3, 1, spacing, column), 1, random);
      check_layout(hvector(35, 1, spacing, hvector(rows, width, -columns * spacing, basic(1))), 1, random);
    }
  }
}

TEST_CASE("three arrays to and from one of triples") {
  Random random(8);
  for (const std::int64_t width : {4, 8}) {
    for (const std::int64_t count : {2, 5, 67, 300}) {
      check_layout(resized(hvector(3, width, count * width, basic(1)), 0, width), count, random);
      check_layout(resized(hindexed_block(width, {0, 9000, 4000}, basic(1)), 0, width), count, random);
      check_layout(resized(hvector(count, width, 3 * width, basic(1)), 0, width), 3, random);
    }
  }
}

TEST_CASE("blocks that are a page apart") {
  Random random(9);
  for (std::int64_t width = 33; width < 300; width += 13) check_layout(hvector(5, width, 4096, basic(1)), 1, random);
}

TEST_CASE("every permutation of the axes of a 3-D array") {
  Random random(7);
  const std::array<std::int64_t, 3> sizes{19, 33, 18};
  for (const int width : {4, 8}) {
    const std::array<std::int64_t, 3> strides{width, width * sizes[0], width * sizes[0] * sizes[1]};
    std::array axes{0, 1, 2};
    do {
      Sample sample = basic(width);
      for (const int axis : axes) sample = hvector(sizes[axis], 1, strides[axis], sample);
      check_layout(sample, 1, random);
    } while (std::ranges::next_permutation(axes).found);
  }
}

TEST_CASE("an index list whose offsets need more than 32 bits") {
  const std::vector<std::int64_t> near{0, 3, 5, 11, 12, 20, 27};
  std::vector<std::int64_t> far = near;
  for (std::int64_t& offset : far) offset += offset + (std::int64_t{1} << 33);
  far[0] = 0;
  // Only bytes from the second entry on are packed, so the memory between the two ends need not exist.
  std::array<std::byte, 64> memory;
  for (std::size_t i = 0; i < memory.size(); ++i) memory[i] = static_cast<std::byte>(i);
  std::array<std::byte, 6> packed{};
  const auto layout = datatype::Layout::commit(*hindexed_block(1, far, basic(1)).type);
  layout->pack(reinterpret_cast<std::uintptr_t>(memory.data()) - (std::uintptr_t{1} << 33), 1, packed);
  for (std::size_t i = 0; i < packed.size(); ++i) CHECK(static_cast<int>(packed[i]) == 2 * near[i + 1]);
}

}  // namespace
}  // namespace verbatim::tests
