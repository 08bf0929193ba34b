// Moves one layout into another. It knows nothing of tags, or of how the two sides came to know each other's buffers.
#pragma once

#include "protocols/transfer/buffers.hpp"
#include "protocols/transfer/mover.hpp"

namespace verbatim::protocols {

class Transfers {
 public:
  Transfers(Worker& worker, ForcedScheme forced);
  ~Transfers();

  /// Each copies between buffers of one size, with no help from the peer but what the worker needs. The layouts and
  /// the local memory stay until it completes. A put is then only on its way: `Worker::flush` waits for it to land.
  void put(PeerId peer, const Buffer& from, const Buffer& to, RegionKey key, Completion& completion);
  void get(PeerId peer, const Buffer& to, const Buffer& from, RegionKey key, Completion& completion);

  Worker& worker() const { return worker_; }
  ForcedScheme forced_scheme() const { return forced_; }
  BufferExchange& buffers() { return buffers_; }
  MoverMemory& mover_memory() { return mover_memory_; }

 private:
  class Copy;
  void start(PeerId peer, Access access, const Buffer& local, const Buffer& remote, RegionKey key,
             Completion& completion);

  Worker& worker_;
  ForcedScheme forced_;
  BufferExchange buffers_;
  MoverMemory mover_memory_;
  std::unique_ptr<Pool<Copy>> copies_;
};

}  // namespace verbatim::protocols
