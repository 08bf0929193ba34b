#include "tests/datatype/random_types.hpp"

#include <algorithm>
#include <cstdlib>

namespace verbatim::tests {
namespace {

std::int64_t random_count(Random& random, std::int64_t most) {
  if (random.one_in(30)) return 0;
  return random.between(1, std::clamp<std::int64_t>(most, 1, random.one_in(3) ? 100 : 4));
}

/// Mostly a step that leaves no gap or a small one, since those are what the commit must tell apart.
std::int64_t random_step(Random& random, std::int64_t dense) {
  if (random.one_in(12)) return random.between(-40, 40);
  if (random.one_in(12)) return -dense;
  return random.one_in(3) ? dense : dense + random.between(1, 6) * (random.one_in(2) ? 8 : 1);
}

datatype::Order random_order(Random& random) {
  return random.one_in(2) ? datatype::Order::c : datatype::Order::fortran;
}

/// Lengths and steps repeat with a random period, which one entry may break.
Sample random_indexed(Random& random, const Sample& element, std::int64_t most) {
  const std::int64_t count = random_count(random, most);
  const std::int64_t period = random.one_in(2) ? count : random.between(1, 4);
  const std::int64_t flaw = random.one_in(3) ? random.between(0, count) : -1;
  const std::int64_t longest = random.one_in(2) ? 1 : most / std::max<std::int64_t>(count, 1);
  std::vector<std::int64_t> lengths, steps, displacements;
  std::int64_t position = random.between(-20, 20);
  for (std::int64_t i = 0; i < count; ++i) {
    lengths.push_back(i < period ? random_count(random, longest) : lengths[i - period]);
    steps.push_back(i < period ? random_step(random, lengths[i] * element.map.extent()) : steps[i - period]);
    displacements.push_back(position);
    position += steps[i] + (i == flaw ? 24 : 0);
  }
  if (random.one_in(4)) return hindexed_block(random_count(random, longest), displacements, element);
  return hindexed(lengths, displacements, element);
}

Sample random_structure(Random& random, int depth, std::int64_t budget) {
  std::vector<Field> fields;
  std::int64_t position = random.between(-8, 8);
  for (std::int64_t count = random.between(0, 6); std::ssize(fields) < count;) {
    const bool again = !fields.empty() && random.one_in(4);
    const Sample sample = again ? fields.back().sample : random_type(random, depth - 1, budget / count / 2);
    const std::int64_t length = random_count(random, 3);
    fields.push_back({sample, length, position});
    position += random_step(random, length * sample.map.extent());
  }
  return structure(fields);
}

Sample random_subarray(Random& random, const Sample& element, std::int64_t most) {
  std::vector<datatype::SubarrayDimension> dimensions(random.between(1, 4));
  for (auto& [size, subsize, start] : dimensions) {
    subsize = random_count(random, std::min<std::int64_t>(most, 8));
    size = std::max<std::int64_t>(1, subsize + random.between(0, 2));
    start = random.between(0, size - subsize);
    most /= size;
  }
  return subarray(dimensions, random_order(random), element);
}

Sample random_darray(Random& random, const Sample& element, std::int64_t most) {
  using Distribution = datatype::DarrayDimension::Distribution;
  std::vector<datatype::DarrayDimension> dimensions(random.between(1, 3));
  std::int64_t ranks = 1;
  for (auto& [size, distribution, block_size, processes] : dimensions) {
    size = random.between(1, std::clamp<std::int64_t>(most, 1, 20));
    distribution = static_cast<Distribution>(random.between(0, 2));
    processes = distribution == Distribution::none ? 1 : random.between(1, 3);
    if (random.one_in(2))
      block_size = random.between(1, 3) + (distribution == Distribution::block ? size / processes : 0);
    ranks *= processes;
    most /= size;
  }
  const std::int64_t rank = random.between(0, ranks - 1);
  return darray(rank, dimensions, random_order(random), element);
}

}  // namespace

Sample random_type(Random& random, int depth, std::int64_t budget) {
  if (depth == 0 || budget <= 1 || random.one_in(10)) return basic(1 << random.between(0, 4));
  const std::int64_t kind = random.between(0, 9);
  if (kind < 2) return random_structure(random, depth, budget);
  const Sample element = random_type(random, depth - 1, budget / 2);
  const std::int64_t extent = element.map.extent();
  const std::int64_t most =
      budget / std::max({std::int64_t{1}, std::ssize(element.map.entries), std::abs(extent) / 64});
  const std::int64_t count = random_count(random, most);
  const std::int64_t length = random_count(random, most / std::max<std::int64_t>(count, 1));
  const std::int64_t shift = random.between(-8, 8);
  switch (kind) {
    case 2: return contiguous(count, element);
    case 3:
    case 4: return hvector(count, length, random_step(random, length * extent), element);
    case 5:
    case 6: return random_indexed(random, element, most);
    case 7: return resized(element, shift, random_step(random, extent));
    case 8: return random_subarray(random, element, most);
    default: return random_darray(random, element, most);
  }
}

}  // namespace verbatim::tests
