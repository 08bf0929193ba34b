// The one table that chooses the collectives' algorithms.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/collectives/team.hpp"

namespace verbatim::collectives {

enum class Scope {
  host,     ///< All ranks share memory.
  hosts,    ///< Several hosts, of which some have several ranks. The algorithm then looks up each level again.
  anywhere  ///< Any ranks, such as one from each host.
};

struct Rule {
  Scope scope;
  Algorithm algorithm;
  int most_ranks = INT_MAX;
  /// Of a reduction's input, a broadcast's buffer, or all the blocks that one rank gathers, scatters or exchanges.
  std::size_t most_bytes = SIZE_MAX;
  /// The same, divided by the number of ranks.
  std::size_t most_bytes_each = SIZE_MAX;
  std::size_t least_bytes = 0;
};

/// The first that applies and is legal wins. The last always does.
std::span<const Rule> rules_for(Collective collective);

inline Scope scope_of(const Team& team) {
  return team.hierarchy ? Scope::hosts : team.sequence ? Scope::host : Scope::anywhere;
}

inline bool works_in(Scope scope, Algorithm algorithm) {
  return algorithm < Algorithm::shared || scope == (algorithm < Algorithm::by_host ? Scope::host : Scope::hosts);
}

/// `is_legal(algorithm)` says whether the call's arguments allow it. All ranks must come to the same answer.
Algorithm select(Collective collective, const Team& team, std::size_t bytes, auto is_legal) {
  const Scope scope = scope_of(team);
  const auto& forced = (*team.forced)[static_cast<std::size_t>(collective)];
  if (forced && team.size() > 1 && works_in(scope, *forced) && is_legal(*forced)) [[unlikely]]
    return *forced;
  for (const Rule* rule = rules_for(collective).data();; ++rule) {
    if ((rule->scope == scope || rule->scope == Scope::anywhere) && team.size() <= rule->most_ranks &&
        bytes >= rule->least_bytes && bytes <= rule->most_bytes &&
        (rule->most_bytes_each == SIZE_MAX || bytes <= rule->most_bytes_each * team.size()) &&
        is_legal(rule->algorithm)) {
      return rule->algorithm;
    }
  }
}

}  // namespace verbatim::collectives
