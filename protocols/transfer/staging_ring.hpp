// Gather and scatter against a side whose blocks are small. That side lends a ring of staging memory, and unpacks each
// segment that the other has written into it, or packs each segment for the other to read.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "protocols/transfer/mover.hpp"

namespace verbatim::protocols {

/// Positions count the bytes of the message.
class StagingRing {
 public:
  /// Returns false if there is not enough staging memory.
  bool open(Connection& peer, std::size_t message_size) {
    size_ = std::min(message_size, pipeline_depth * peer.costs().segment);
    memory_ = peer.worker.regions().acquire_staging(peer, size_);
    return is_open();
  }
  bool is_open() const { return static_cast<bool>(memory_); }
  Range range() const { return {reinterpret_cast<std::uintptr_t>(memory_.data()), size_}; }
  RegionKey key() const { return memory_.key(); }

  /// The other side may move the bytes before this position.
  std::size_t granted() const { return granted_; }
  /// How many more it can be given, once the bytes before `settled` have left the ring.
  std::size_t grantable(std::size_t settled, std::size_t message_size) const {
    return std::min(message_size, settled + size_) - granted_;
  }
  void grant(std::size_t length) { granted_ += length; }

  /// The memory from a position to the end of the ring.
  std::span<std::byte> from(std::size_t position) const {
    return std::span(memory_.data(), size_).subspan(position % size_);
  }

 private:
  Lease memory_;
  std::size_t size_ = 0;
  std::size_t granted_ = 0;
};

}  // namespace verbatim::protocols
