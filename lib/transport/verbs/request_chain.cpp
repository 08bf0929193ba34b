#include "lib/transport/verbs/request_chain.hpp"

#include <algorithm>

namespace verbatim::transport::verbs {
namespace {

/// Half of a send queue, so that the next chain can be posted while this one runs.
constexpr std::size_t longest_chain = 64;

/// Walks through the bytes of a list of ranges.
class Walk {
 public:
  explicit Walk(std::span<const Range> ranges) : ranges_(ranges) {}

  bool is_over() const { return ranges_.empty(); }
  Range rest() const { return {ranges_.front().address + offset_, ranges_.front().length - offset_}; }
  void skip(std::size_t bytes) {
    offset_ += bytes;
    if (offset_ < ranges_.front().length) return;
    ranges_ = ranges_.subspan(1);
    offset_ = 0;
  }

 private:
  std::span<const Range> ranges_;
  std::size_t offset_ = 0;
};

}  // namespace

RequestChain::RequestChain(const Limits& limits, std::uint32_t gather_entries)
    : limits_(limits),
      gather_entries_(gather_entries),
      requests_(longest_chain),
      entries_(longest_chain * gather_entries) {}

std::size_t RequestChain::build(std::span<const Range> local, std::uint32_t local_key, std::span<const Range> remote,
                                const ChainRules& rules) {
  const std::size_t max_requests = std::min<std::size_t>(rules.max_requests, requests_.size());
  const auto max_entries = static_cast<int>(
      rules.opcode == IBV_WR_RDMA_READ ? std::min(limits_.scatter_entries, gather_entries_) : gather_entries_);
  Walk here(local);
  Walk there(remote);
  ibv_sge* entry = entries_.data();
  std::size_t total = 0;
  for (count_ = 0; count_ < max_requests && !here.is_over() && !there.is_over(); ++count_) {
    ibv_send_wr& request = requests_[count_] = {};
    if (count_ > 0) requests_[count_ - 1].next = &request;
    request.opcode = rules.opcode;
    request.sg_list = entry;
    request.wr.rdma = {there.rest().address, rules.remote_key};

    const std::size_t wanted = std::min(there.rest().length, limits_.message_bytes);
    std::size_t bytes = 0;
    for (; bytes < wanted && request.num_sge < max_entries && !here.is_over(); ++request.num_sge) {
      const std::size_t length = std::min(here.rest().length, wanted - bytes);
      *entry++ = {here.rest().address, static_cast<std::uint32_t>(length), local_key};
      here.skip(length);
      bytes += length;
    }
    there.skip(bytes);
    total += bytes;
  }
  return total;
}

}  // namespace verbatim::transport::verbs
