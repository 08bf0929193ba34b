#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "benchmark.hpp"
#include "report.hpp"

namespace verbatim::bench {

struct Options {
  std::vector<const Benchmark*> benchmarks;
  std::optional<std::size_t> smallest;
  std::optional<std::size_t> largest;
  std::size_t factor = 2;
  std::optional<int> iterations;
  std::optional<int> warm_up;
  int window = 64;
  bool validates = false;
  Format format = Format::table;
  /// If not empty, the program prints this and ends.
  std::string answer;
};

/// Throws `std::runtime_error` with the cause and the remedy.
Options parse_options(std::span<char*> arguments, int ranks);

}  // namespace verbatim::bench
