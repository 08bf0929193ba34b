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

/// Throws if a host would get more than its `max_slots`, where the ranks go round the hosts and each takes its slots.
void check_room(const std::vector<Host>& hosts, long ranks);

}  // namespace verbatim::tools
