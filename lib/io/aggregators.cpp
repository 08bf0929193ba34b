#include "lib/io/aggregators.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace verbatim::io {

Aggregators::Aggregators(std::span<const Candidate> ranks) {
  // One core cannot keep up with a host's network or its page cache.
  constexpr int usual_on_host = 4;
  std::unordered_map<int, int> seen_on_host;
  std::vector<std::pair<int, int>> turns_and_ranks;
  for (int rank = 0; rank < std::ssize(ranks); ++rank) {
    const int turn = seen_on_host[ranks[rank].host]++;
    const int allowed = ranks[rank].allowed_on_host;
    if (allowed < 0 || turn < allowed) turns_and_ranks.emplace_back(turn, rank);
    usual_count_ += turn < (allowed < 0 ? usual_on_host : allowed);
  }
  std::ranges::sort(turns_and_ranks);
  for (const auto& [turn, rank] : turns_and_ranks) ranks_.push_back(rank);
  // The program's list may name none of the hosts.
  if (ranks_.empty()) ranks_.push_back(0);
}

std::size_t Aggregators::count_for(std::size_t wish) const {
  return std::clamp<std::size_t>(wish > 0 ? wish : usual_count_, 1, ranks_.size());
}

}  // namespace verbatim::io
