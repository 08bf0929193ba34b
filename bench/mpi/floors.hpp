// What the hardware costs without MPI, measured between the same two processes as the benchmarks.
#pragma once

#include <atomic>
#include <cstdint>

#include "benchmark.hpp"

namespace verbatim::bench {

/// A virtual machine's cores can move apart within seconds, so runs compare only where this is about the same.
class CacheLineFloor {
 public:
  explicit CacheLineFloor(const Job& job);
  CacheLineFloor(const CacheLineFloor&) = delete;
  CacheLineFloor& operator=(const CacheLineFloor&) = delete;
  ~CacheLineFloor();

  /// The seconds for one cache line to cross from rank to rank. 0 unless the first two can run at once on one host.
  double measure();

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
