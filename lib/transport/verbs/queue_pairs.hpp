#pragma once

#include "lib/transport/verbs/device.hpp"

namespace verbatim::transport::verbs {

/// Makes reliable queue pairs that share one completion queue and one receive queue. Any thread may use it.
class QueuePairFactory {
 public:
  QueuePairFactory(const Device& device, ibv_cq* completions, ibv_srq* receives);

  /// The most that a request can carry inline, in whole words.
  std::size_t inline_bytes() const { return inline_bytes_; }
  std::uint32_t gather_entries() const { return gather_entries_; }

  /// The queue pair's context is `peer`, which must outlive it.
  Owned<ibv_qp> create(Address* peer) const;
  /// False, with the queue pair unchanged, if it is worth trying again.
  [[nodiscard]] bool connect(ibv_qp* queue_pair, const Address& self, const Address& peer,
                             std::uint32_t peer_queue_pair, std::uint32_t generation) const;

 private:
  ibv_qp_init_attr wanted() const;

  const Device& device_;
  ibv_cq* completions_;
  ibv_srq* receives_;
  std::uint32_t gather_entries_ = 0;
  std::uint32_t inline_request_ = 0;
  std::size_t inline_bytes_ = 0;
};

}  // namespace verbatim::transport::verbs
