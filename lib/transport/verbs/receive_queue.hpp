#pragma once

#include <vector>

#include "lib/transport/verbs/device.hpp"
#include "lib/transport/verbs/wire.hpp"

namespace verbatim::transport::verbs {

/// The receive queue and the buffers that all peers share. A request's id is the address of its buffer.
class ReceiveQueue {
 public:
  explicit ReceiveQueue(const Device& device);

  ibv_srq* get() const { return queue_.get(); }
  bool owns(std::uint64_t request_id) const { return request_id - address_of(buffers_.data()) < buffers_.pages.size(); }

  /// Buffers go back to the adapter in batches.
  void recycle(std::uint64_t buffer) {
    requests_[waiting_].wr_id = entries_[waiting_].addr = buffer;
    if (++waiting_ == requests_.size()) post();
  }

 private:
  void post();

  const Device& device_;
  PinnedMemory buffers_;
  Owned<ibv_srq> queue_;
  std::vector<ibv_sge> entries_;
  std::vector<ibv_recv_wr> requests_;
  std::size_t waiting_ = 0;
};

}  // namespace verbatim::transport::verbs
