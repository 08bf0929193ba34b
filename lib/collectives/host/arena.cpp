#include "lib/collectives/host/arena.hpp"

namespace verbatim::collectives::host {

std::optional<std::size_t> Arena::take(int users) const {
  for (std::size_t number = first_own_; number < first_own_ + shares_each_; ++number) {
    Share& candidate = share(number);
    if (candidate.users != 0) continue;
    candidate.users = users;
    candidate.finished = 0;
    candidate.awaited = -1;
    for (PostHeader& header : candidate.headers) header.round.store(0, std::memory_order_relaxed);
    return number;
  }
  return std::nullopt;
}

}  // namespace verbatim::collectives::host
