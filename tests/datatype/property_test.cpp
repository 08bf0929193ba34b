// Random nested types against the type-map oracle. A failure prints its seed and the type.
#include <algorithm>
#include <numeric>

#include "datatype/buffer.hpp"
#include "tests/datatype/check_layout.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using datatype::Buffer;
using datatype::Layout;

void check_bounds(const Sample& sample) {
  INFO(sample.text);
  const std::vector<std::int64_t> bytes = sample.map.bytes(1);
  REQUIRE(sample.type->size() == std::ssize(bytes));
  REQUIRE(sample.type->lower_bound() == sample.map.lower_bound());
  REQUIRE(sample.type->extent() == sample.map.extent());
  REQUIRE(sample.type->true_lower_bound() == (bytes.empty() ? 0 : std::ranges::min(bytes)));
  REQUIRE(sample.type->true_extent() == (bytes.empty() ? 0 : std::ranges::max(bytes) - std::ranges::min(bytes) + 1));
}

void check_scalars(const Sample& sample, Random& random) {
  INFO(sample.text);
  const auto& entries = sample.map.entries;
  REQUIRE(sample.type->scalars() == std::ssize(entries));
  if (entries.empty()) return;
  const std::int64_t scalars = random.between(0, 3 * std::ssize(entries));
  std::int64_t bytes = 0;
  for (std::int64_t i = 0; i < scalars; ++i) bytes += entries[i % entries.size()].size;
  REQUIRE(sample.type->bytes_of(scalars) == bytes);
  REQUIRE(sample.type->scalars_in(bytes) == scalars);
  REQUIRE(sample.type->scalars_in(bytes + 1).has_value() == (entries[scalars % entries.size()].size == 1));

  std::vector<std::int64_t> walked;
  for_each_scalar(*sample.type, 0, 2, [&](const datatype::Scalar& scalar, std::uintptr_t address, std::int64_t count) {
    for (std::int64_t i = 0; i < count * scalar.size; ++i) walked.push_back(static_cast<std::int64_t>(address + i));
  });
  REQUIRE((walked == sample.map.bytes(2)));
}

void check_seeds(std::uint64_t first, std::uint64_t last, std::int64_t budget) {
  for (std::uint64_t seed = first; seed < last; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Sample sample = random_type(random, 1 + static_cast<int>(seed % 5), budget);
    check_bounds(sample);
    check_scalars(sample, random);
    const std::int64_t count = random.between(1, sample.type->size() < 200 ? 70 : 3);
    check_layout(sample, count, random);
  }
}

TEST_CASE("random types agree with their type maps") { check_seeds(0, 2000, 300); }

TEST_CASE("many more and larger random types agree with their type maps", "[.long]") { check_seeds(2000, 30000, 2000); }

TEST_CASE("a copy goes from layout to layout and leaves the gaps alone") {
  // Widths of 0 stand for a contiguous buffer. The others fall on both sides of the choice between the two methods.
  const std::size_t from_width = GENERATE(0, 3, 8, 700, 5000);
  const std::size_t to_width = GENERATE(0, 5, 600, 9000);
  const std::size_t size = 50001, skipped = 13;
  const auto spaced = [](std::size_t width) {
    const auto length = static_cast<std::int64_t>(width);
    return width == 0 ? nullptr : Layout::commit(*resized(contiguous(length, basic(1)), 0, 2 * length).type);
  };
  const auto index = [](std::size_t width, std::size_t at) { return width == 0 ? at : at + at / width * width; };
  const auto from_layout = spaced(from_width), to_layout = spaced(to_width);
  std::vector<std::uint8_t> from(3 * size), to(3 * size, 255), expected = to;
  for (std::size_t i = 0; i < from.size(); ++i) from[i] = i % 251;
  for (std::size_t at = 0; at < size; ++at) expected[index(to_width, at)] = from[index(from_width, skipped + at)];

  copy(Buffer(reinterpret_cast<std::uintptr_t>(from.data()), from_layout.get(), skipped, size),
       Buffer(reinterpret_cast<std::uintptr_t>(to.data()), to_layout.get(), 0, size + 100));
  CAPTURE(from_width, to_width);
  REQUIRE((to == expected));
}

}  // namespace
}  // namespace verbatim::tests
