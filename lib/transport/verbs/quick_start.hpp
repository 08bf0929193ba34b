// Starts verbs with two launcher barriers, where all ranks have opened a port like rank 0's. After the first, their
// openings go up a tree in datagrams. Rank 0 publishes the sum before the second. No rank fetches more in a larger job.
#pragma once

#include "lib/transport/verbs/transport.hpp"

namespace verbatim::transport::verbs {

/// The next rank that this one would use verbs for, or nobody. These links join all ranks.
int rank_to_probe(const system::Settings& settings, const system::Launcher& launcher);

/// All ranks use it together.
class QuickStart {
 public:
  /// `fabric` is the one that this rank has tried to open, if it has any. This makes the first barrier.
  QuickStart(const system::Settings& settings, system::Launcher& launcher, const std::optional<Fabric>& fabric,
             const Opening& opening);

  bool has_rank_0_a_port() const { return first_.has_port; }
  /// Returns the opening of the whole job, or nothing on all ranks if any was unalike or silent. `transport` is null if
  /// this rank has none.
  std::optional<Opening> run(VerbsTransport* transport) const;

 private:
  /// What a rank publishes.
  struct Choice {
    Fabric fabric;
    bool has_port = false;
    bool is_open = false;
  };

  bool is_like_rank_0(const Choice& choice) const;
  bool is_like_rank_0(int rank) const;
  /// The opening of this rank and of those below it in the tree, which its parent is told too.
  Opening gather(VerbsTransport& transport) const;

  const system::Settings& settings_;
  system::Launcher& launcher_;
  Opening opening_;
  Choice own_;
  Choice first_;
};

}  // namespace verbatim::transport::verbs
