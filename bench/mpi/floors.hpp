// What the hardware costs without MPI, measured between the same two processes as the benchmarks.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "benchmark.hpp"

namespace verbatim::bench {

/// Within seconds, a virtual machine's cores can move apart, or come to be shared with another machine. So runs compare
/// only where these are about the same. They are in seconds, and 0 unless the first two ranks can run at once on one
/// host.
struct Floors {
  double line = 0;                ///< For one cache line to cross from rank to rank.
  std::array<double, 2> paces{};  ///< For 512 empty instructions, on each of the two.
};

class FloorMeter {
 public:
  explicit FloorMeter(const Job& job);
  FloorMeter(const FloorMeter&) = delete;
  FloorMeter& operator=(const FloorMeter&) = delete;
  ~FloorMeter();

  Floors measure();

 private:
  void open_line();
  double time_the_line();

  int rank_;
  int processor_ = -1;
  std::atomic<std::uint64_t>* counter_ = nullptr;
  std::uint64_t turn_ = 0;
};

std::span<const Benchmark> floor_benchmarks();

}  // namespace verbatim::bench
