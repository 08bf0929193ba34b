// What the tests and their kernels share.
#pragma once

#include <cstddef>

namespace verbatim::tests {

/// The window has the signals, and then three areas with a slice of `bytes` for each block.
struct Exchange {
  static constexpr std::size_t signal_bytes = 1024;

  int rank;
  int ranks;
  int rounds;
  bool by_block;
  std::size_t bytes;  ///< A multiple of the threads of a block.
  int* faults;
};

/// A request whose fields all differ in every byte that matters.
struct Sample {
  enum Kind { put, get, set, add } kind;
  std::size_t own_offset;
  std::size_t offset;
  unsigned bytes;
  unsigned long long value;
};

constexpr Sample sample_of(int index) {
  return {static_cast<Sample::Kind>((index + index / 4) % 4), std::size_t(index) * 0x010203,
          std::size_t(index) * 0x0102030408, unsigned(index) * 0x01020304U % (1U << 30) + 1,
          0x0102030405060708ULL * (index + 1)};
}

}  // namespace verbatim::tests
