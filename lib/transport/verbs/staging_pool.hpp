#pragma once

#include <list>

#include "lib/transport/verbs/device.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport::verbs {

/// Registered memory that peers can read and write. It grows by slabs, up to a budget.
class StagingPool {
 public:
  StagingPool(const Device& device, std::size_t budget) : device_(device), budget_(budget) {}

  std::optional<protocols::Staging> acquire(std::size_t size);
  void release(const protocols::Staging& staging);
  /// Null if the range is not in the pool.
  const ibv_mr* region_of(Range range) const;

 private:
  /// 64 equal units, with a bit for each that is taken.
  struct Slab {
    PinnedMemory memory;
    std::size_t unit;
    std::uint64_t taken = 0;

    std::optional<protocols::Staging> take(std::size_t size);
  };

  bool grow(std::size_t size);

  const Device& device_;
  std::size_t budget_;
  std::size_t held_ = 0;
  std::list<Slab> slabs_;
};

}  // namespace verbatim::transport::verbs
