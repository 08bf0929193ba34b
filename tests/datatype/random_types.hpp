#pragma once

#include <cstdint>
#include <random>

#include "tests/datatype/type_map.hpp"

namespace verbatim::tests {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  /// Both ends are included. The standard distributions differ between libraries, so they would not replay a seed.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(std::int64_t n) { return between(1, n) == 1; }

 private:
  std::mt19937_64 engine_;
};

/// A type nested up to `depth` deep, with roughly at most `budget` basic elements. It may be empty, overlap itself,
/// or run backwards.
Sample random_type(Random& random, int depth, std::int64_t budget);

}  // namespace verbatim::tests
