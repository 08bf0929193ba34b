#pragma once

#include <algorithm>

#include "lib/objects/team.hpp"
#include "lib/system/algorithm_names.hpp"

namespace verbatim::collectives {

using system::Algorithm;
using system::Collective;

namespace host {
class Sequence;
}
namespace aggregated {
class Client;
}
struct Hierarchy;

inline constexpr system::ForcedAlgorithms none_forced{};

/// The ranks of a collective, and what an algorithm may use beyond messages.
struct Team : objects::Team {
  Team(const objects::Team& ranks, const system::ForcedAlgorithms& choice = none_forced)
      : objects::Team(ranks), forced(&choice) {}

  const system::ForcedAlgorithms* forced;
  /// Set if the ranks are on several hosts, and some host has more than one.
  const Hierarchy* hierarchy = nullptr;
  /// The way to the memory of this host's members. Without a hierarchy, it is set only if they are all the members.
  host::Sequence* sequence = nullptr;
  /// The way to an aggregator, if there is one.
  aggregated::Client* aggregator = nullptr;
  /// The same on all ranks: whether a vote is worth it, and whether it has found a buffer on a GPU.
  bool may_have_devices = false;
  bool has_devices = false;

  /// How much to move and reduce at a time. On a host that stays in the cache, and a GPU needs far more to be busy.
  std::size_t segment_bytes(std::size_t on_hosts) const {
    return has_devices ? std::max<std::size_t>(on_hosts, 32 << 20) : on_hosts;
  }
};

}  // namespace verbatim::collectives
