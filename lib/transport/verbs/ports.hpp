// What this host's adapters say about themselves.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/transport/verbs/owned.hpp"

namespace verbatim::transport::verbs {

/// An entry of a port's table of partition keys.
struct Partition {
  static constexpr std::uint16_t full_member = 0x8000;
  static constexpr std::uint16_t default_key = 0xffff;

  std::uint16_t key = default_key;
  std::uint16_t index = 0;

  int number() const { return key & ~full_member; }
  /// Two limited members cannot talk to each other.
  bool is_limited() const { return (key & full_member) == 0; }
};

struct Port {
  std::string device;
  int number = 0;
  ibv_port_attr attributes{};
  std::vector<ibv_gid_entry> gids;
  std::vector<Partition> partitions;
  /// The one that the administrator has set for RoCE.
  std::optional<int> traffic_class;
  /// Whether the adapter is next to the processors that this rank runs on.
  bool is_near = false;
  /// Why the adapter cannot serve, whatever the state of its ports. Empty if it can.
  std::string defect;
};

/// Tables of partition keys are long, slow to read and mostly empty. So each is read only up to the first empty entry
/// after a full membership, which must be of the given partition if there is one.
std::vector<Port> survey_ports(std::optional<int> partition_key);

/// Reads the file in which NVIDIA's drivers keep a port's traffic class.
std::optional<int> parse_traffic_class(const std::string& text);

/// Null, with `errno` set, if that fails.
Owned<ibv_context> open_adapter(const std::string& name);

}  // namespace verbatim::transport::verbs
