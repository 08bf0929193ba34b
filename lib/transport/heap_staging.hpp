// Staging memory within a budget, for a transport that needs no registration.
#pragma once

#include <cstddef>

#include "protocols/worker/pool.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport {

class HeapStaging {
 public:
  explicit HeapStaging(std::size_t budget) : left_(budget) {}

  /// Null if the budget has too little left.
  std::byte* acquire(std::size_t size) {
    if (size > left_) return nullptr;
    left_ -= size;
    return blocks_.take(size).release();
  }

  void release(const protocols::Staging& staging) {
    left_ += staging.size;
    blocks_.give_back(protocols::Bytes(staging.data), staging.size);
  }

 private:
  protocols::BlockCache blocks_;
  std::size_t left_;
};

}  // namespace verbatim::transport
