#include "lib/transport/verbs/addressing.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <bit>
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

Fabric fabric_of(const Port& port, const ibv_gid_entry& entry) {
  Fabric fabric{.kind = kind_of(port, entry), .megabits = megabits_of(port.attributes)};
  if (fabric.kind == AddressKind::infiniband) {
    fabric.subnet_prefix = entry.gid.global.subnet_prefix;
    fabric.manager_lid = port.attributes.sm_lid;
  }
  return fabric;
}

auto identity(const Fabric& fabric) { return std::tuple(fabric.kind, fabric.subnet_prefix, fabric.manager_lid); }

FabricList best_first(std::vector<Fabric> fabrics) {
  std::ranges::sort(fabrics, {}, [](const Fabric& fabric) {
    return std::tuple(fabric.kind != AddressKind::infiniband, -std::int64_t{fabric.megabits}, identity(fabric));
  });
  FabricList list;
  for (const Fabric& fabric : fabrics) {
    const auto listed = std::span(list.fabrics).first(list.count);
    const bool is_new = std::ranges::find(listed, identity(fabric), identity) == listed.end();
    if (is_new && list.count < list.fabrics.size()) list.fabrics.at(list.count++) = fabric;
  }
  return list;
}

std::string name_of(std::string_view device, int port) {
  return std::string(device) + (port > 0 ? " port " + std::to_string(port) : "");
}

std::string text_of(const ibv_gid& gid) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return ::inet_ntop(AF_INET6, gid.raw, text.data(), text.size());
}

}  // namespace

std::string add_endpoints(const Port& port, const system::VerbsSettings& settings, std::vector<Endpoint>& endpoints) {
  if (settings.device && *settings.device != port.device) return "is not VERBATIM_VERBS_DEVICE=" + *settings.device;
  if (!port.defect.empty()) return port.defect;
  if (settings.port && *settings.port != port.number) {
    return "is not VERBATIM_VERBS_PORT=" + std::to_string(*settings.port);
  }
  if (port.attributes.state == IBV_PORT_INIT) return "is waiting for a subnet manager (is opensm running?)";
  if (port.attributes.state != IBV_PORT_ACTIVE) return "is down (check the cable and the interface)";
  const std::size_t before = endpoints.size();
  for (const ibv_gid_entry& entry : port.gids) {
    const int index = static_cast<int>(entry.gid_index);
    if (index == settings.gid_index.value_or(index) && index <= UINT8_MAX) {
      endpoints.push_back({port, entry, fabric_of(port, entry)});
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

FabricList fabrics_of(std::span<const Endpoint> endpoints) {
  std::vector<Fabric> fabrics;
  for (const Endpoint& endpoint : endpoints) fabrics.push_back(endpoint.fabric);
  return best_first(fabrics);
}

FabricList common_fabrics(const FabricList& some, const FabricList& others) {
  std::vector<Fabric> common;
  for (const Fabric& one : std::span(some.fabrics).first(some.count)) {
    for (const Fabric& other : std::span(others.fabrics).first(others.count)) {
      if (identity(one) == identity(other)) common.push_back(one.megabits < other.megabits ? one : other);
    }
  }
  return best_first(common);
}

const Endpoint& best_endpoint(std::span<const Endpoint> endpoints, const Fabric& fabric) {
  return *std::ranges::max_element(endpoints, {}, [&](const Endpoint& endpoint) {
    return std::tuple(identity(endpoint.fabric) == identity(fabric), endpoint.fabric.megabits, endpoint.port.is_near);
  });
}

std::string describe(const Endpoint& endpoint) {
  const Fabric& fabric = endpoint.fabric;
  const std::string network = fabric.kind == AddressKind::infiniband
                                  ? "InfiniBand, manager at LID " + std::to_string(fabric.manager_lid)
                              : fabric.kind == AddressKind::roce_v1 ? "RoCE v1"
                                                                    : "RoCE v2";
  return name_of(endpoint.port.device, endpoint.port.number) + " (" + network + ", GID " + text_of(endpoint.gid.gid) +
         ')';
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
    path.grh.traffic_class = settings.traffic_class;
  }
  return path;
}

}  // namespace verbatim::transport::verbs
