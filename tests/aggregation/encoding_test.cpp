// Elements through the real slot and back, against the library's own reductions.
#include "lib/collectives/aggregated/encoding.hpp"

#include <bit>
#include <cmath>
#include <random>

#include "tests/collectives/simulated_job.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using aggregation::Block;
using collectives::aggregated::Encoding;

Block through_slot(const Encoding& encoding, std::vector<Block> blocks, int exponent) {
  aggregation::Slot slot{};
  aggregation::DataPacket packet{};
  for (std::size_t worker = 0; worker < blocks.size(); ++worker) {
    encoding.encode(blocks[worker], exponent);
    packet = {{.magic = 0,
               .kind = 0,
               .operation = static_cast<std::uint8_t>(encoding.operation()),
               .worker = static_cast<std::uint8_t>(worker),
               .workers = static_cast<std::uint8_t>(blocks.size()),
               .job = 0,
               .slot = 0,
               .secret = 0,
               .epoch = 1,
               .round = 1},
              blocks[worker]};
    add_to_slot(&slot, &packet);
  }
  encoding.decode(packet.block, exponent);
  return packet.block;
}

template <class Float>
void check_error_bound(MPI_Datatype type, int workers, int scale) {
  using Floats = std::array<Float, sizeof(Block) / sizeof(Float)>;
  const Encoding encoding = *Encoding::of(reduction_of(MPI_SUM, type), true, workers);
  std::mt19937 generator(workers + scale);
  std::vector<Block> blocks;
  std::array<long double, Floats().size()> exact{};
  int exponent = INT16_MIN;
  long double largest = 0;
  for (int worker = 0; worker < workers; ++worker) {
    Floats values;
    for (Float& value : values)
      value = std::ldexp(std::uniform_real_distribution<Float>(-1, 1)(generator),
                         scale - static_cast<int>(generator() % 12));
    // All workers at their largest must not overflow a lane.
    values[0] = std::nextafter(std::ldexp(Float{1}, scale), Float{0});
    largest = values[0];
    for (std::size_t lane = 0; lane < values.size(); ++lane) exact[lane] += values[lane];
    exponent = std::max<int>(exponent, encoding.exponent_of(blocks.emplace_back(std::bit_cast<Block>(values))));
  }
  const auto sums = std::bit_cast<Floats>(through_slot(encoding, blocks, exponent));
  // As the manual states it.
  const long double bound = std::ldexp(largest * workers * workers, sizeof(Float) == 4 ? -29 : -61);
  for (std::size_t lane = 0; lane < sums.size(); ++lane) {
    REQUIRE(std::abs(sums[lane] - exact[lane]) <=
            bound + std::abs(exact[lane]) * std::numeric_limits<Float>::epsilon() / 2);
  }
}

}  // namespace

TEST_CASE("integer operators are exact", "[encoding]") {
  std::mt19937_64 generator(1);
  for (MPI_Datatype type : {MPI_INT32_T, MPI_UINT32_T, MPI_INT64_T, MPI_UINT64_T, MPI_INT8_T}) {
    for (MPI_Op op : {MPI_SUM, MPI_MAX, MPI_MIN, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_PROD}) {
      const objects::Reduction reduction = reduction_of(op, type);
      const auto encoding = Encoding::of(reduction, false, 3);
      REQUIRE(encoding.has_value() ==
              (op != MPI_PROD && (type != MPI_INT8_T || op == MPI_BAND || op == MPI_BOR || op == MPI_BXOR)));
      if (!encoding) continue;
      std::vector<Block> blocks(3);
      for (Block& block : blocks)
        std::ranges::generate(block.wide, [&] { return static_cast<std::int64_t>(generator()) >> generator() % 64; });
      Block expected = blocks[0];
      for (const int other : {1, 2})
        reduction.combine(&blocks[other], &expected, &expected, sizeof expected / reduction.type().size);
      REQUIRE(std::ranges::equal(through_slot(*encoding, blocks, 0).wide, expected.wide));
    }
  }
}

TEST_CASE("floats go only where they may be scaled, and then stay within the bound", "[encoding]") {
  REQUIRE(!Encoding::of(reduction_of(MPI_SUM, MPI_FLOAT), false, 2));
  REQUIRE(!Encoding::of(reduction_of(MPI_MAX, MPI_FLOAT), true, 2));
  for (const int workers : {2, 3, 8, 33, 64}) {
    for (const int scale : {-100, 0, 120}) check_error_bound<float>(MPI_FLOAT, workers, scale);
    for (const int scale : {-880, 0, 1015}) check_error_bound<double>(MPI_DOUBLE, workers, scale);
  }
}

TEST_CASE("a block with a NaN, an infinity or only tiny doubles is not scaled, and zeros stay zeros", "[encoding]") {
  const Encoding encoding = *Encoding::of(reduction_of(MPI_SUM, MPI_DOUBLE), true, 2);
  for (const double value : {std::nan(""), -HUGE_VAL, 1e-300}) {
    Block block{};
    block.wide[77] = std::bit_cast<std::uint64_t>(value);
    REQUIRE(encoding.exponent_of(block) == Encoding::unscalable);
  }
  const Block sums = through_slot(encoding, {Block{}, Block{}}, encoding.exponent_of({}));
  REQUIRE(std::ranges::count(sums.wide, 0U) == 128);
}

}  // namespace verbatim::tests
