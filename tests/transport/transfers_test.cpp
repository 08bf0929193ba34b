// What every transport promises about reads, writes and staging memory.
#include <sys/mman.h>

#include <array>

#include "lib/system/mapping.hpp"
#include "tests/support/catch.hpp"
#include "tests/transport/job.hpp"

namespace verbatim::tests {
namespace {

using protocols::Access;

/// Large enough that no transport would rather copy it.
constexpr std::size_t target_size = 384U << 10U;

struct Shape {
  std::size_t block;
  std::size_t stride;
};

std::vector<Range> blocks_of(std::uintptr_t address, std::size_t bytes, Shape shape) {
  std::vector<Range> blocks;
  for (std::size_t done = 0; done < bytes; done += shape.block, address += shape.stride) {
    blocks.push_back({address, std::min(shape.block, bytes - done)});
  }
  return blocks;
}

/// The image of a buffer that holds `data` in its blocks and zeroes between them.
Bytes spread(const Bytes& data, Shape shape, std::size_t size) {
  Bytes image(size);
  auto next = data.begin();
  for (const Range block : blocks_of(0, data.size(), shape)) {
    std::copy_n(next, block.length, &image.at(block.address));
    next += static_cast<std::ptrdiff_t>(block.length);
  }
  return image;
}

Target staging_target(const protocols::Staging& staging, std::size_t size) {
  return {range_of({staging.data, size}), staging.key};
}

TEST_CASE("reads and writes move exactly the listed bytes, whatever the shape of either list") {
  struct Case {
    std::size_t bytes;
    Shape local;
    Shape remote;
  };
  const Shape whole{target_size, target_size};
  const Case chosen =
      GENERATE_COPY(Case{1, whole, whole}, Case{target_size, whole, whole}, Case{512 * 300, {300, 700}, whole},
                    Case{100'001, whole, {1000, 1003}}, Case{150'000, {777, 1024}, {4099, 5000}},
                    Case{3 * 5000, {5000, 150'000}, whole}, Case{400, {1, 3}, {7, 11}});
  const Direction direction = GENERATE(Direction::read, Direction::write);
  const bool reads = direction == Direction::read;
  CAPTURE(chosen.bytes, reads);

  const Bytes ours = pattern(chosen.bytes, job().rank());
  Bytes local = spread(reads ? Bytes() : ours, chosen.local, target_size);
  Bytes exposed = spread(reads ? ours : Bytes(), chosen.remote, target_size);
  const auto exposure = job().transport().expose(job().left(), range_of(exposed), reads ? Access::read : Access::write);
  REQUIRE(exposure);
  const Target theirs = job().pass(job().left(), job().right(), Target{range_of(exposed), exposure->key});
  job().start(direction, job().right(), blocks_of(range_of(local).address, chosen.bytes, chosen.local),
              blocks_of(theirs.range.address, chosen.bytes, chosen.remote), theirs.key);

  // A write is announced without waiting for it to complete.
  if (reads) job().finish_transfers();
  job().pass(job().right(), job().left(), true);
  const Bytes expected = pattern(chosen.bytes, index_of(reads ? job().right() : job().left()));
  REQUIRE(same(reads ? local : exposed, spread(expected, reads ? chosen.local : chosen.remote, target_size)));
  job().finish_transfers();
  job().transport().withdraw(*exposure);
}

TEST_CASE("staging memory serves both ends of a transfer") {
  constexpr std::size_t size = 50'000;
  const auto source = job().transport().acquire_staging(job().right(), size);
  const auto target = job().transport().acquire_staging(job().left(), size);
  REQUIRE((source && target));
  std::ranges::copy(pattern(size, job().rank()), source->data);
  job().use_target(Direction::write, {staging_target(*source, size).range}, staging_target(*target, size));
  REQUIRE(same({target->data, size}, pattern(size, index_of(job().left()))));

  std::ranges::fill(std::span(source->data, size), std::byte{});
  job().use_target(Direction::read, {staging_target(*source, size).range}, staging_target(*target, size));
  REQUIRE(same({source->data, size}, pattern(size, job().rank())));
  job().transport().release_staging(*source);
  job().transport().release_staging(*target);
}

TEST_CASE("staging memory runs out without overlapping, transfers go on, and it comes back") {
  constexpr std::size_t size = 200'000;
  std::vector<protocols::Staging> held;
  for (const std::size_t wanted : {size, std::size_t{9000}}) {
    while (const auto staging = job().transport().acquire_staging(job().left(), wanted)) {
      REQUIRE(staging->size >= wanted);
      held.push_back(*staging);
      REQUIRE(held.size() < 100'000);
    }
  }
  const protocols::Staging target = held.at(0);
  std::ranges::sort(held, {}, &protocols::Staging::data);
  for (std::size_t i = 1; i < held.size(); ++i) REQUIRE(held[i - 1].data + held[i - 1].size <= held[i].data);

  const Bytes data = pattern(size, job().rank());
  const Shape far_apart{1000, 100'000};
  const Bytes source = spread({data.begin(), data.begin() + 20'000}, far_apart, 2'000'000);
  job().use_target(Direction::write, blocks_of(range_of(source).address, 20'000, far_apart),
                   staging_target(target, 20'000));
  REQUIRE(same({target.data, 20'000}, pattern(20'000, index_of(job().left()))));

  for (const protocols::Staging& staging : held) job().transport().release_staging(staging);
  const auto large = job().transport().acquire_staging(job().left(), 1'500'000);
  REQUIRE(large);
  job().transport().release_staging(*large);
}

TEST_CASE("a write may come from read-only memory, from the stack, and from around a hole") {
  const std::size_t page = system::page_size();
  const std::size_t size = 4 * page;
  const Bytes data = pattern(size, job().rank());
  const auto pages = system::Mapping::anonymous(size + page);
  std::array<std::byte, 16384> stack{};
  std::vector<Range> local;
  SECTION("read-only") {
    std::ranges::copy(data, pages.data());
    REQUIRE(::mprotect(pages.data(), size, PROT_READ) == 0);
    local = {range_of({pages.data(), size})};
  }
  SECTION("stack") {
    std::copy_n(data.begin(), stack.size(), stack.begin());
    local = {range_of(stack)};
  }
  SECTION("hole") {
    const Shape halves{2 * page, 3 * page};
    std::ranges::copy(spread(data, halves, pages.size()), pages.data());
    REQUIRE(::mprotect(pages.data() + 2 * page, page, PROT_NONE) == 0);
    local = blocks_of(range_of({pages.data(), 0}).address, size, halves);
  }
  const std::size_t bytes = local.size() * local[0].length;
  const auto target = job().transport().acquire_staging(job().left(), bytes);
  REQUIRE(target);
  job().use_target(Direction::write, local, staging_target(*target, bytes));
  REQUIRE(same({target->data, bytes}, pattern(bytes, index_of(job().left()))));
  job().transport().release_staging(*target);
}

}  // namespace
}  // namespace verbatim::tests
