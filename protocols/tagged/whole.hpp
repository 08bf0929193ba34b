// The whole scheme: pack everything, send it as contiguous data, then unpack everything. It serves small
// messages in device memory, and is a baseline for benchmarks. It wraps an operation, so the protocols see only a
// contiguous one.
#pragma once

#include <list>

#include "protocols/tagged/operations.hpp"

namespace verbatim::protocols {

class WholeScheme {
 public:
  /// Each gives the operation a packed copy for its buffer, until it completes.
  void wrap(Send& send);
  void wrap(Receive& receive);

 private:
  struct PackedCopy final : Waiter {
    void wake() override;

    std::list<PackedCopy>* list;
    std::list<PackedCopy>::iterator place;
    Send* send = nullptr;
    Receive* receive = nullptr;
    Buffer original;
    Waiter* next_waiter;
    Bytes packed;
  };
  PackedCopy& replace_buffer(Operation& operation, Bytes packed);

  std::list<PackedCopy> copies_;
};

}  // namespace verbatim::protocols
