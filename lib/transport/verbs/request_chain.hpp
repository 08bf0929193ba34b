#pragma once

#include <span>
#include <vector>

#include "lib/transport/verbs/device.hpp"

namespace verbatim::transport::verbs {

struct ChainRules {
  ibv_wr_opcode opcode;
  std::uint32_t remote_key;
  /// The room in the send queue.
  std::uint32_t max_requests;
};

/// Turns two lists of ranges into reads or writes that are posted with one call. Each request has one remote range,
/// and as many local ones as the adapter allows.
class RequestChain {
 public:
  RequestChain(const Limits& limits, std::uint32_t gather_entries);

  /// Covers as many leading bytes as the rules and the shorter list allow, and returns how many that is.
  std::size_t build(std::span<const Range> local, std::uint32_t local_key, std::span<const Range> remote,
                    const ChainRules& rules);
  std::span<ibv_send_wr> requests() { return std::span(requests_).first(count_); }

 private:
  const Limits& limits_;
  std::uint32_t gather_entries_;
  std::vector<ibv_send_wr> requests_;
  std::vector<ibv_sge> entries_;
  std::size_t count_ = 0;
};

}  // namespace verbatim::transport::verbs
