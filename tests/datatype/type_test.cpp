#include <functional>

#include "datatype/layout.hpp"
#include "tests/datatype/check_layout.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::tests {
namespace {

using datatype::Error;
using datatype::Order;
using datatype::Type;
using Distribution = datatype::DarrayDimension::Distribution;

std::optional<Error::Cause> failure_of(const std::function<datatype::TypePtr()>& make) {
  try {
    make();
    return std::nullopt;
  } catch (const Error& error) {
    return error.cause();
  }
}

TEST_CASE("bounds set by resizing override those of plain data") {
  const auto type = structure({{basic(8), 1, -16}, {resized(basic(4), 2, 7), 1, 0}, {basic(8), 1, 64}}).type;
  CHECK(type->lower_bound() == 2);
  CHECK(type->extent() == 7);
  CHECK(type->true_lower_bound() == -16);
  CHECK(type->true_extent() == 88);
}

TEST_CASE("negative counts and lengths are refused") {
  const auto number = basic(4).type;
  const std::vector<std::int64_t> bad{1, -1};
  CHECK(failure_of([&] { return Type::contiguous(-1, number); }) == Error::Cause::negative_count);
  CHECK(failure_of([&] { return Type::hvector(-1, 1, 8, number); }) == Error::Cause::negative_count);
  CHECK(failure_of([&] { return Type::hvector(0, -1, 8, number); }) == Error::Cause::bad_argument);
  CHECK(failure_of([&] { return Type::hindexed(bad, bad, number); }) == Error::Cause::bad_argument);
  CHECK(failure_of([&] { return Type::hindexed_block(-1, {}, number); }) == Error::Cause::bad_argument);
}

TEST_CASE("sizes and extents that overflow are refused") {
  const auto number = basic(4).type;
  const std::vector<std::int64_t> far_apart{INT64_MIN / 2 - 8, INT64_MAX / 2};
  const std::vector<datatype::SubarrayDimension> vast(3, {1 << 30, 1, 0});
  CHECK(failure_of([&] { return Type::contiguous(INT64_MAX / 2, number); }) == Error::Cause::overflow);
  CHECK(failure_of([&] { return Type::hvector(INT64_MAX / 2, 1, 0, number); }) == Error::Cause::overflow);
  CHECK(failure_of([&] { return Type::hvector(4, 1, INT64_MIN / 2, number); }) == Error::Cause::overflow);
  CHECK(failure_of([&] { return Type::hindexed_block(1, far_apart, number); }) == Error::Cause::overflow);
  CHECK(failure_of([&] { return Type::resized(number, 1, INT64_MAX); }) == Error::Cause::overflow);
  CHECK(failure_of([&] { return Type::subarray(vast, Order::c, number); }) == Error::Cause::overflow);
}

TEST_CASE("invalid arrays are refused") {
  const auto number = basic(4).type;
  using Sub = datatype::SubarrayDimension;
  for (const Sub& bad : {Sub{0, 0, 0}, Sub{4, 5, 0}, Sub{4, -1, 0}, Sub{4, 2, 3}, Sub{4, 2, -1}}) {
    CHECK(failure_of([&] { return Type::subarray({&bad, 1}, Order::c, number); }) == Error::Cause::bad_argument);
  }
  using Dim = datatype::DarrayDimension;
  for (const Dim& bad : {Dim{0, Distribution::block, {}, 2}, Dim{9, Distribution::block, 4, 2},
                         Dim{9, Distribution::cyclic, 0, 2}, Dim{9, Distribution::cyclic, {}, 3}}) {
    CHECK(failure_of([&] { return Type::darray(2, 0, {&bad, 1}, Order::c, number); }) == Error::Cause::bad_argument);
  }
  const Dim good{9, Distribution::block, {}, 2};
  CHECK(failure_of([&] { return Type::darray(2, 2, {&good, 1}, Order::c, number); }) == Error::Cause::bad_argument);
}

TEST_CASE("a type works at the nesting limit and is refused past it") {
  Sample sample = basic(1);
  for (int level = 0; level < datatype::max_nesting; ++level) {
    sample = structure({{sample, 1, 0}, {basic(1), 1 + level % 3, sample.type->extent() + 1}});
    sample.text = "a deep type";
  }
  Random random(1);
  check_layout(sample, 2, random);
  CHECK(failure_of([&] { return Type::contiguous(1, sample.type); }) == Error::Cause::too_deep);
}

}  // namespace
}  // namespace verbatim::tests
