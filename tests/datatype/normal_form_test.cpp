#include "datatype/buffer.hpp"
#include "datatype/layout.hpp"
#include "tests/datatype/random_types.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using datatype::Layout;
using datatype::Type;

std::vector<std::byte> form_of(const Sample& sample) {
  return Layout::commit(*resized(sample, 0, 1).type)->serialize();
}

/// The same type as one list of its basic elements.
Sample spelled_flat(const Sample& sample) {
  std::vector<std::int64_t> lengths, displacements;
  for (const TypeMap::Entry& entry : sample.map.entries) {
    lengths.push_back(entry.size);
    displacements.push_back(entry.displacement);
  }
  return hindexed(lengths, displacements, basic(1));
}

TEST_CASE("a layout spelled as a flat list has the normal form of its nested spelling") {
  const Sample number = basic(8);
  const Sample fields = structure({{basic(4), 1, 0}, {number, 2, 8}, {basic(1), 1, 30}});
  const Sample touching = structure({{basic(4), 1, 0}, {number, 1, 8}});
  const std::vector<Sample> samples{
      hvector(1000, 3, 80, number),
      hvector(997, 1, -16, number),
      subarray({{9, 7, 1}, {12, 10, 2}, {8, 6, 1}}, datatype::Order::c, number),
      subarray({{6, 4, 1}, {5, 3, 1}, {7, 5, 0}, {4, 1, 2}}, datatype::Order::fortran, number),
      contiguous(30, resized(hvector(42, 1, 240, number), 0, 8)),
      contiguous(500, fields),
      contiguous(500, touching),
      hindexed_block(1, {0,    64,   192,  448,  512,  640,  1024, 1088, 2048, 2176, 2240, 2432,
                         2496, 2688, 3008, 3072, 3200, 3520, 3584, 3776, 4096, 4160, 4416},
                     fields),
      structure({{hvector(101, 1, 16, number), 1, 0}, {hvector(70, 1, 40, number), 1, 8000}}),
  };
  for (const Sample& sample : samples) {
    INFO(sample.text);
    CHECK((form_of(sample) == form_of(spelled_flat(sample))));
  }
}

TEST_CASE("nested spellings of one vector have one normal form") {
  const Sample number = basic(4);
  const std::vector<std::byte> plain = form_of(hvector(600, 2, 20, number));
  CHECK(form_of(hvector(600, 1, 20, basic(8))) == plain);
  CHECK(form_of(contiguous(600, resized(contiguous(2, number), 0, 20))) == plain);
  CHECK(form_of(hvector(30, 1, 400, hvector(20, 2, 20, number))) == plain);
  CHECK(form_of(subarray({{600, 600, 0}, {5, 2, 0}}, datatype::Order::c, number)) == plain);
  CHECK(form_of(structure({{hvector(101, 2, 20, number), 1, 0}, {hvector(499, 2, 20, number), 1, 2020}})) == plain);
  CHECK(form_of(structure({{number, 2, 0}, {hvector(599, 2, 20, number), 1, 20}})) == plain);
  CHECK(form_of(hvector(600, 2, 24, number)) != plain);
}

TEST_CASE("any small type has the normal form of its flat spelling") {
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    Random random(seed);
    const Sample sample = random_type(random, 3, 40);
    INFO(sample.text);
    if (sample.map.entries.size() <= 64) REQUIRE((form_of(sample) == form_of(spelled_flat(sample))));
  }
}

TEST_CASE("a contiguous result takes the contiguous path") {
  const char memory[64] = {};
  const auto joined = Layout::commit(*structure({{basic(4), 2, 8}, {hvector(2, 1, 8, basic(8)), 1, 16}}).type);
  const auto buffer = datatype::Buffer::of_elements(memory, 2, *joined);
  CHECK(buffer.is_contiguous());
  CHECK(static_cast<const void*>(buffer.data()) == memory + 8);
  CHECK(buffer.size() == 48);

  const auto padded = Layout::commit(*resized(basic(4), 0, 8).type);
  CHECK(datatype::Buffer::of_elements(memory, 1, *padded).is_contiguous());
  CHECK_FALSE(datatype::Buffer::of_elements(memory, 2, *padded).is_contiguous());
}

TEST_CASE("the size of a layout follows its description, not its elements") {
  const auto huge =
      Layout::commit(*Type::hvector(1 << 20, 1, std::int64_t{1} << 40, Type::hvector(1 << 30, 1, 16, basic(8).type)));
  CHECK(huge->size() == std::size_t{8} << 50);
  CHECK(huge->serialized_size() < 64);
  datatype::Range range;
  CHECK(huge->list_ranges(0, huge->size() - 3, 3, {&range, 1}).bytes == 3);
  CHECK(range.address == (std::size_t{1} << 60) - (std::size_t{1} << 40) + (std::size_t{1} << 34) - 11);

  // Each level uses the one below twice, so a walk that forgot where it had been would never end.
  datatype::TypePtr doubled = basic(1).type;
  for (int level = 0; level < 50; ++level) {
    const std::int64_t extent = doubled->extent();
    doubled = Type::structure({{doubled, 1, 0}, {basic(2).type, 1, extent + 1}, {doubled, 1, extent + 5}});
  }
  CHECK(Layout::commit(*doubled)->serialized_size() < 50 * 40);
}

TEST_CASE("a million index entries commit to a stride, or to a few bytes each") {
  Random random(1);
  std::vector<std::int64_t> displacements(1000000);
  for (std::size_t i = 0; i < displacements.size(); ++i) displacements[i] = static_cast<std::int64_t>(i * 64);
  const auto commit = [&] { return Layout::commit(*Type::hindexed_block(1, displacements, basic(8).type)); };
  CHECK(commit()->serialized_size() < 32);
  displacements.back() += 8;
  CHECK(commit()->serialized_size() < 48);
  for (std::int64_t& displacement : displacements) displacement += random.between(0, 5) * 8;
  CHECK(commit()->serialized_size() < 4 * displacements.size());
}

TEST_CASE("layouts get fresh ids and know their mean block") {
  const Sample sample = hindexed({1, 2, 6}, {0, 40, 100}, basic(4));
  const std::uint64_t first = Layout::commit(*sample.type)->id();
  CHECK(first != 0);
  CHECK(Layout::commit(*sample.type)->id() != first);
  CHECK(Layout::commit(*sample.type)->mean_block() == 12);
}

TEST_CASE("a run that a parsed layout spells as countless blocks is listed at once") {
  constexpr std::int64_t size = std::int64_t{1} << 50;
  datatype::NormalForm form;
  datatype::Piece run{0, 1};
  SECTION("as a loop") { run = form.add({{run}, size, 1}); }
  SECTION("as a loop of a list") { run = form.add({{form.add({{run, run.at(1)}})}, size / 2, 2}); }
  SECTION("as lists of lists") {
    while (run.size < size) run = form.add({{run, run.at(run.size)}});
  }
  form.root = form.add({{run.at(0), run.at(size + 8)}}).at(16);
  const auto layout = Layout::parse(datatype::encode(form));
  REQUIRE(layout);

  std::array<datatype::Range, 4> ranges;
  REQUIRE(layout->list_ranges(0, 5, 2 * size - 6, ranges).ranges == 2);
  CHECK(ranges[0].address == 21);
  CHECK(ranges[0].length == size - 5);
  CHECK(ranges[1].address == size + 24);
  CHECK(ranges[1].length == size - 1);
}

TEST_CASE("parsing refuses damaged layouts, or gives one that can be walked") {
  int accepted = 0, refused = 0;
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::vector<std::byte> good = Layout::commit(*random_type(random, 4, 200).type)->serialize();
    REQUIRE_FALSE(Layout::parse(std::span(good).first(random.between(0, std::ssize(good) - 1))));
    for (int attempt = 0; attempt < 20; ++attempt) {
      std::vector<std::byte> bytes = good;
      const auto place = bytes.begin() + random.between(0, std::ssize(bytes) - 1);
      *place = static_cast<std::byte>(random.between(0, 255));
      // Digits put in front of a number make it huge.
      if (random.one_in(2)) bytes.insert(place, random.between(1, 9), std::byte{0xfe});
      const auto layout = Layout::parse(bytes);
      ++(layout ? accepted : refused);
      if (!layout || layout->size() == 0) continue;
      std::array<datatype::Range, 8> ranges;
      REQUIRE(layout->list_ranges(0, layout->size() / 2, 8, ranges).bytes == 8);
      REQUIRE(Layout::parse(layout->serialize())->size() == layout->size());
    }
  }
  CHECK(accepted > 1000);
  CHECK(refused > 1000);
}

}  // namespace
}  // namespace verbatim::tests
