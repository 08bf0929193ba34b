// Queue pairs of a ConnectX adapter whose rings and doorbells are handed to someone else, such as a GPU kernel.
#pragma once

#include <map>

#include "lib/transport/verbs/transport.hpp"

namespace verbatim::transport::verbs {

class DirectQueues {
 public:
  /// What one end tells the other.
  struct Greeting {
    std::uint64_t address = 0;
    std::uint32_t key = 0;
    std::uint32_t queue_pair = 0;
  };

  /// Where the adapter keeps the parts of a queue pair, in this process. The two counts are powers of two.
  struct Rings {
    std::uint32_t number;
    Range requests;
    std::uint32_t request_count;
    Range request_record;
    Range doorbell;  ///< The adapter's own register.
    Range completions;
    std::uint32_t completion_count;
    Range completion_record;
  };

  /// Registers the memory that the requests of both ends will name. Throws `std::runtime_error`, as all of these do.
  DirectQueues(VerbsTransport& transport, Range memory, datatype::MemoryKind kind);

  /// Makes a queue pair with room for at least `depth` requests.
  Greeting open(PeerId peer, std::uint32_t depth);
  Rings connect(PeerId peer, const Greeting& theirs);

  std::uint32_t local_key() const { return region_ ? region_->lkey : 0; }
  /// A word for the results of atomics.
  std::uintptr_t spare_word() const { return spare_.range().address; }
  std::uint32_t spare_key() const { return spare_.region->lkey; }

 private:
  struct Pair {
    Owned<ibv_cq> completions;
    Owned<ibv_qp> queue_pair;
  };

  VerbsTransport& transport_;
  const Device& device_;
  Range memory_;
  Owned<ibv_mr> region_;
  PinnedMemory spare_;
  std::map<PeerId, Pair> pairs_;
};

}  // namespace verbatim::transport::verbs
