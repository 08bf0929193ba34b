// The hosts of a job, from lists and from files in Open MPI's form or Hydra's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

struct Host {
  std::string name;
  int slots = 0;
  std::optional<int> max_slots;
  bool is_local = false;
};

/// In the order in which they are first named. With both a list and a file, the list chooses among the file's.
std::vector<Host> hosts_of(const Placement& placement);

/// How many ranks each host gets. They fill the slots, one host after another or in turn, and then go round again.
/// Throws if every host is at its `max_slots` before that ends.
std::vector<long> count_ranks(const std::vector<Host>& hosts, long ranks, bool in_turn);

}  // namespace verbatim::tools
