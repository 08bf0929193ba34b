// What this host's adapters say about themselves.
#pragma once

#include <string>
#include <vector>

#include "lib/transport/verbs/owned.hpp"

namespace verbatim::transport::verbs {

struct Port {
  std::string device;
  int number = 0;
  ibv_port_attr attributes{};
  std::vector<ibv_gid_entry> gids;
  /// Whether the adapter is next to the processors that this rank runs on.
  bool is_near = false;
  /// Why the adapter cannot serve, whatever the state of its ports. Empty if it can.
  std::string defect;
};

std::vector<Port> survey_ports();

/// Null, with `errno` set, if that fails.
Owned<ibv_context> open_adapter(const std::string& name);

}  // namespace verbatim::transport::verbs
