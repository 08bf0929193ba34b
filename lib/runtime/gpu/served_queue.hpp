// Carries out the work requests of one queue as operations of a window, over whatever transport reaches the target.
#pragma once

#include <vector>

#include "lib/cuda/work_queue.hpp"
#include "lib/runtime/window.hpp"

namespace verbatim::runtime {

class ServedQueue {
 public:
  /// `own` is this rank's part of the window, and `add` the sum of 64-bit words.
  ServedQueue(rma::Window& window, int rank, const datatype::Buffer& own, const rma::Operator& add, std::byte* memory,
              std::uint32_t depth);

  const mpix::Queue& description() const { return queue_.description(); }
  bool is_busy() const { return queue_.is_busy(); }
  void serve();

 private:
  bool is_good(const cuda::WorkRequest& request) const;
  void start(const cuda::WorkRequest& request);

  rma::Window& window_;
  int rank_;
  datatype::Buffer own_;
  const rma::Operator& add_;
  cuda::WorkQueue queue_;
  /// The last operation of the requests that have been taken.
  std::uint64_t awaited_ = 0;
  std::uint64_t signal_value_ = 0;
};

}  // namespace verbatim::runtime
