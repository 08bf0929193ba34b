// The queues of a window that a ConnectX adapter consumes itself, with their rings and doorbells mapped into the GPU.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "include/mpix_device.cuh"
#include "lib/cuda/device.hpp"
#include "lib/runtime/window.hpp"

namespace verbatim::transport::verbs {
class DirectQueues;
}

namespace verbatim::runtime {

/// Runs an action, and keeps the text of its failure. After one has failed it runs no more.
struct Attempts {
  void operator()(auto action) {
    try {
      if (failure.empty()) action();
    } catch (const std::exception& error) {
      failure = error.what();
    }
  }
  std::string failure;
};

class AdapterQueues {
 public:
  /// All ranks of the window call this together, whatever fails. One without a `device` only takes its peers' requests.
  AdapterQueues(Process& process, Window& window, const datatype::Buffer& own, cuda::Device* device,
                std::uint32_t depth, Attempts& attempt);
  ~AdapterQueues();

  /// Whether the adapter has ended a queue's requests, given the count of all that were published.
  bool has_completed(int rank, std::uint64_t requests) const;

  /// By rank, for those that verbs reaches.
  std::map<int, mpix::Queue> queues;

 private:
  std::unique_ptr<transport::verbs::DirectQueues> adapter_;
  std::vector<cuda::Owner> mappings_;
  std::map<int, datatype::Range> completions_;
};

}  // namespace verbatim::runtime
