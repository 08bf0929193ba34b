#include "protocols/tagged/selection.hpp"

namespace verbatim::protocols {

namespace {

bool is_legal(Protocol protocol, const SendFacts& send) {
  switch (protocol) {
    case Protocol::eager: return send.has_credit;
    case Protocol::hybrid: return send.size > 0 && send.has_staging && !send.synchronous;
    case Protocol::receiver: return send.size > 0 && send.has_advert;
    case Protocol::sender: return true;
  }
  return false;
}

}  // namespace

Protocol select_protocol(const SendFacts& send, const Costs& costs, const Preferences& preferences) {
  if (preferences.protocol && is_legal(*preferences.protocol, send)) return *preferences.protocol;

  // Eager and hybrid pack the message, which a forced scheme may rule out.
  const bool may_pack = send.contiguous || send.size == 0 || !forces_rdma(preferences.scheme);
  if (may_pack && send.size <= costs.eager_limit && is_legal(Protocol::eager, send)) return Protocol::eager;
  if (is_legal(Protocol::receiver, send)) return Protocol::receiver;
  const bool is_medium = send.size > costs.eager_limit && send.size <= costs.hybrid_limit;
  if (may_pack && is_medium && costs.has_rdma && is_legal(Protocol::hybrid, send)) return Protocol::hybrid;
  return Protocol::sender;
}

std::size_t smallest_advert(const Costs& costs, const Preferences& preferences) {
  if (!preferences.protocol) return costs.eager_limit + 1;
  return preferences.protocol == Protocol::receiver ? 1 : SIZE_MAX;
}

}  // namespace verbatim::protocols
