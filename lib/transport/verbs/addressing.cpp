#include "lib/transport/verbs/addressing.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <tuple>

namespace verbatim::transport::verbs {
namespace {

/// Older drivers leave the link layer unspecified, which means InfiniBand.
bool is_ethernet(const Port& port) { return port.attributes.link_layer == IBV_LINK_LAYER_ETHERNET; }

bool needs_global_route(const Port& port) {
  return is_ethernet(port) || (port.attributes.flags & IBV_QPF_GRH_REQUIRED) != 0;
}

/// Width and speed are each one bit, in the order of these tables.
std::uint32_t megabits_of(const ibv_port_attr& attributes) {
  constexpr std::array<std::uint32_t, 9> lanes{1, 4, 8, 12, 2, 1, 1, 1, 1};
  constexpr std::array<std::uint32_t, 9> lane_speeds{2500, 5000, 10000, 10000, 14000, 25000, 50000, 100000, 0};
  return lanes.at(std::countr_zero(attributes.active_width)) *
         lane_speeds.at(std::countr_zero(attributes.active_speed));
}

AddressKind kind_of(const Port& port, const ibv_gid_entry& entry) {
  if (!is_ethernet(port)) return AddressKind::infiniband;
  if (entry.gid_type != IBV_GID_TYPE_ROCE_V2) return AddressKind::roce_v1;
  const auto address = std::bit_cast<in6_addr>(entry.gid);
  if (IN6_IS_ADDR_V4MAPPED(&address)) return AddressKind::roce_ipv4;
  return IN6_IS_ADDR_LINKLOCAL(&address) ? AddressKind::roce_link_local : AddressKind::roce_ipv6;
}

Fabric fabric_of(const Port& port, const ibv_gid_entry& entry, Partition partition) {
  Fabric fabric{.partition = static_cast<std::uint16_t>(partition.number()),
                .kind = kind_of(port, entry),
                .partition_index = static_cast<std::uint8_t>(std::min<int>(partition.index, UINT8_MAX)),
                .megabits = megabits_of(port.attributes)};
  if (fabric.kind == AddressKind::infiniband) {
    fabric.subnet_prefix = entry.gid.global.subnet_prefix;
    fabric.manager_lid = port.attributes.sm_lid;
  }
  return fabric;
}

auto identity(const Fabric& fabric) {
  return std::tuple(fabric.kind, fabric.subnet_prefix, fabric.manager_lid, fabric.partition);
}

FabricList best_first(std::vector<Fabric> fabrics) {
  std::ranges::sort(fabrics, {}, [](const Fabric& fabric) {
    return std::tuple(fabric.kind != AddressKind::infiniband, fabric.limited_host != nobody,
                      -std::int64_t{fabric.megabits}, fabric.partition_index, identity(fabric));
  });
  FabricList list;
  for (const Fabric& fabric : fabrics) {
    const auto listed = std::span(list.fabrics).first(list.count);
    if (const auto known = std::ranges::find(listed, identity(fabric), identity); known != listed.end()) {
      ++known->endpoints;
    } else if (list.count < list.fabrics.size()) {
      list.fabrics.at(list.count++) = fabric;
    }
  }
  return list;
}

/// The entries that the settings allow, less a limited membership of a partition in which the port is a full member
/// too.
std::vector<Partition> usable_partitions(const Port& port, const system::VerbsSettings& settings) {
  std::vector<Partition> usable;
  for (const Partition partition : port.partitions) {
    const int full_key = partition.key | Partition::full_member;
    if (full_key != (settings.partition_key.value_or(full_key) | Partition::full_member)) continue;
    if (!partition.is_limited() || std::ranges::count(port.partitions, full_key, &Partition::key) == 0)
      usable.push_back(partition);
  }
  return usable;
}

/// Flow control often covers only one class of RoCE v2. This one is DSCP 26 with ECN, as UCX has it.
int usual_traffic_class(const Endpoint& endpoint) {
  const AddressKind kind = endpoint.fabric.kind;
  return kind == AddressKind::infiniband || kind == AddressKind::roce_v1 ? 0
                                                                         : endpoint.port.traffic_class.value_or(106);
}

std::string text_of(Partition partition) {
  if (partition.key == Partition::default_key) return {};
  std::array<char, 8> key{};
  std::snprintf(key.data(), key.size(), "0x%04x", partition.key);
  return std::string(partition.is_limited() ? ", limited partition key " : ", partition key ") + key.data();
}

std::string name_of(std::string_view device, int port) {
  return std::string(device) + (port > 0 ? " port " + std::to_string(port) : "");
}

std::string text_of(const ibv_gid& gid) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(AF_INET6, gid.raw, text.data(), text.size());
}

}  // namespace

bool is_same(const Fabric& some, const Fabric& other) { return identity(some) == identity(other); }

std::string add_endpoints(const Port& port, const system::VerbsSettings& settings, std::vector<Endpoint>& endpoints) {
  if (settings.device && *settings.device != port.device) return "is not VERBATIM_VERBS_DEVICE=" + *settings.device;
  if (!port.defect.empty()) return port.defect;
  if (settings.port && *settings.port != port.number) {
    return "is not VERBATIM_VERBS_PORT=" + std::to_string(*settings.port);
  }
  if (port.attributes.state == IBV_PORT_INIT) return "is waiting for a subnet manager (is opensm running?)";
  if (port.attributes.state != IBV_PORT_ACTIVE) return "is down (check the cable and the interface)";
  const std::vector<Partition> partitions = usable_partitions(port, settings);
  if (partitions.empty()) {
    return settings.partition_key ? "is not in the partition that VERBATIM_VERBS_PKEY names"
                                  : "is in no partition (see the subnet manager's partitions.conf)";
  }
  const std::size_t before = endpoints.size();
  for (const ibv_gid_entry& entry : port.gids) {
    const int index = static_cast<int>(entry.gid_index);
    if (index == settings.gid_index.value_or(index) && index <= UINT8_MAX) {
      for (const Partition partition : partitions) {
        endpoints.push_back({port, entry, partition, fabric_of(port, entry, partition)});
      }
    }
  }
  if (endpoints.size() > before) return {};
  if (settings.gid_index) return "has no GID at VERBATIM_VERBS_GID_INDEX=" + std::to_string(*settings.gid_index);
  return "has no GID (give its interface an address)";
}

std::vector<Endpoint> usable_endpoints(std::span<const Port> ports, const system::VerbsSettings& settings) {
  if (ports.empty()) {
    throw std::runtime_error("there is no RDMA device (see ibv_devices; ibverbs-providers holds the drivers)");
  }
  std::vector<Endpoint> endpoints;
  std::string reasons;
  for (const Port& port : ports) {
    const std::string reason = add_endpoints(port, settings, endpoints);
    reasons.append(reasons.empty() ? "" : "; ").append(name_of(port.device, port.number)).append(" ").append(reason);
  }
  if (endpoints.empty()) throw std::runtime_error("no RDMA port can be used: " + reasons);
  return endpoints;
}

FabricList fabrics_of(std::span<const Endpoint> endpoints, int host) {
  std::vector<Fabric> fabrics;
  for (const Endpoint& endpoint : endpoints) {
    fabrics.push_back(endpoint.fabric);
    if (endpoint.partition.is_limited()) fabrics.back().limited_host = host;
  }
  return best_first(fabrics);
}

FabricList common_fabrics(const FabricList& some, const FabricList& others) {
  std::vector<Fabric> common;
  for (Fabric fabric : some.all()) {
    const auto other = std::ranges::find(others.all(), identity(fabric), identity);
    if (other == others.all().end()) continue;
    if (fabric.limited_host == nobody) fabric.limited_host = other->limited_host;
    if (other->limited_host != nobody && other->limited_host != fabric.limited_host) continue;
    fabric.partition_index = std::max(fabric.partition_index, other->partition_index);
    fabric.endpoints = std::max(fabric.endpoints, other->endpoints);
    fabric.megabits = std::min(fabric.megabits, other->megabits);
    common.push_back(fabric);
  }
  return best_first(common);
}

const Endpoint& best_endpoint(std::span<const Endpoint> endpoints, const Fabric& fabric) {
  return *std::ranges::max_element(endpoints, {}, [&](const Endpoint& endpoint) {
    return std::tuple(is_same(endpoint.fabric, fabric), !endpoint.partition.is_limited(), endpoint.fabric.megabits,
                      endpoint.port.is_near);
  });
}

const Endpoint& nth_endpoint(std::span<const Endpoint> endpoints, const Fabric& fabric, std::size_t nth) {
  std::vector<const Endpoint*> members;
  for (const Endpoint& endpoint : endpoints) {
    if (is_same(endpoint.fabric, fabric)) members.push_back(&endpoint);
  }
  // Addresses line up IP subnets whatever the adapters are called. Other GIDs say nothing of the cabling.
  std::ranges::sort(members, {}, [&](const Endpoint* endpoint) {
    const bool has_subnet = fabric.kind == AddressKind::roce_ipv4 || fabric.kind == AddressKind::roce_ipv6;
    return std::tuple(std::to_array((has_subnet ? endpoint->gid.gid : ibv_gid{}).raw), endpoint->port.device,
                      endpoint->port.number, endpoint->gid.gid_index);
  });
  return *members[nth % members.size()];
}

std::string describe(const Endpoint& endpoint) {
  const Fabric& fabric = endpoint.fabric;
  const std::string network = fabric.kind == AddressKind::infiniband
                                  ? "InfiniBand, manager at LID " + std::to_string(fabric.manager_lid)
                              : fabric.kind == AddressKind::roce_v1 ? "RoCE v1"
                                                                    : "RoCE v2";
  return name_of(endpoint.port.device, endpoint.port.number) + " (" + network + ", GID " + text_of(endpoint.gid.gid) +
         text_of(endpoint.partition) + ')';
}

Address address_of(const Endpoint& endpoint, int rank, std::string_view host) {
  const Port& port = endpoint.port;
  Address address;
  address.gid = endpoint.gid.gid;
  address.rank = rank;
  address.lid = port.attributes.lid;
  address.port = port.number;
  address.mtu = port.attributes.active_mtu;
  address.is_ethernet = is_ethernet(port);
  address.needs_global_route = needs_global_route(port);
  host.copy(address.host.data(), address.host.size() - 1);
  port.device.copy(address.device.data(), address.device.size() - 1);
  return address;
}

std::string describe(const Address& address) {
  const auto text = [](std::span<const char> field) {
    return std::string(field.begin(), std::ranges::find(field, '\0'));
  };
  return "rank " + std::to_string(address.rank) + " (" + text(address.host) + ", " +
         name_of(text(address.device), address.port) + ", " +
         (address.is_ethernet ? "GID " + text_of(address.gid) : "LID " + std::to_string(address.lid)) + ')';
}

std::string describe_connection(const Address& from, const Address& to) {
  return "the connection from " + describe(from) + " to " + describe(to);
}

ibv_ah_attr path_to(const Address& peer, const Endpoint& from, const system::VerbsSettings& settings) {
  ibv_ah_attr path{};
  path.port_num = from.port.number;
  path.sl = settings.service_level;
  if (!is_ethernet(from.port)) path.dlid = peer.lid;
  if (needs_global_route(from.port) || peer.needs_global_route) {
    path.is_global = 1;
    path.grh.dgid = peer.gid;
    path.grh.sgid_index = from.gid.gid_index;
    path.grh.hop_limit = UINT8_MAX;
    path.grh.traffic_class = settings.traffic_class.value_or(usual_traffic_class(from));
  }
  return path;
}

}  // namespace verbatim::transport::verbs
