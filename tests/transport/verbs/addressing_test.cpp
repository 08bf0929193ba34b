// Ports described as real adapters describe them. Soft-RoCE never takes the InfiniBand branches.
#include "lib/transport/verbs/addressing.hpp"

#include <arpa/inet.h>

#include "lib/transport/verbs/limits.hpp"
#include "lib/transport/verbs/wire.hpp"
#include "tests/support/catch.hpp"

namespace verbatim::transport::verbs {
namespace {

constexpr std::uint8_t one_lane = 1;
constexpr std::uint8_t four_lanes = 2;
constexpr std::uint8_t two_lanes = 16;
constexpr std::uint8_t edr = 32;
constexpr std::uint8_t hdr = 64;
constexpr std::uint8_t ndr = 128;

Port active_port(const std::string& device, std::uint8_t width, std::uint8_t speed) {
  Port port;
  port.device = device;
  port.number = 1;
  port.attributes.state = IBV_PORT_ACTIVE;
  port.attributes.active_width = width;
  port.attributes.active_speed = speed;
  return port;
}

void add_gid(Port& port, ibv_gid_type type, const char* text) {
  ibv_gid_entry entry{{}, static_cast<std::uint32_t>(port.gids.size()), 1, type, 0};
  REQUIRE(::inet_pton(AF_INET6, text, entry.gid.raw) == 1);
  port.gids.push_back(entry);
}

Port infiniband(const std::string& device, std::uint16_t lid, std::uint8_t speed = hdr, std::uint16_t manager = 1) {
  Port port = active_port(device, four_lanes, speed);
  port.attributes.link_layer = IBV_LINK_LAYER_INFINIBAND;
  port.attributes.lid = lid;
  port.attributes.sm_lid = manager;
  add_gid(port, IBV_GID_TYPE_IB, "fe80::b859:9f03:d4:1a2");
  return port;
}

/// As on mlx5, each address appears for RoCE v1 and then for v2, and the link-local one comes first.
Port roce(const std::string& device, const std::vector<const char*>& addresses, std::uint8_t width = one_lane) {
  Port port = active_port(device, width, edr);
  port.attributes.link_layer = IBV_LINK_LAYER_ETHERNET;
  for (const char* address : addresses) {
    add_gid(port, IBV_GID_TYPE_ROCE_V1, address);
    add_gid(port, IBV_GID_TYPE_ROCE_V2, address);
  }
  return port;
}

/// What each host chooses, or nothing if no fabric joins them.
std::vector<Endpoint> choose(const std::vector<std::vector<Port>>& hosts, const system::VerbsSettings& settings = {}) {
  FabricList common = fabrics_of(usable_endpoints(hosts[0], settings));
  for (const auto& ports : hosts) common = common_fabrics(common, fabrics_of(usable_endpoints(ports, settings)));
  std::vector<Endpoint> chosen;
  for (const auto& ports : hosts) {
    if (common.count > 0) chosen.push_back(best_endpoint(usable_endpoints(ports, settings), common.fabrics[0]));
  }
  return chosen;
}

std::string refusal(const std::vector<Port>& ports, const system::VerbsSettings& settings = {}) {
  try {
    usable_endpoints(ports, settings);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("InfiniBand is preferred, even to a nearer or faster RoCE card") {
  Port card = roce("mlx5_0", {"fe80::1", "::ffff:10.0.0.1"}, GENERATE(one_lane, four_lanes));
  card.is_near = true;
  Port slow = infiniband("mlx5_2", 7, edr);
  slow.attributes.active_width = two_lanes;
  const auto chosen = choose({{card, slow}, {infiniband("mlx5_0", 9), card}});
  CHECK(chosen.at(0).port.device == "mlx5_2");
  CHECK(chosen.at(0).fabric.megabits == 50'000);
  CHECK(chosen.at(1).port.attributes.lid == 9);
}

TEST_CASE("one host without InfiniBand takes the whole job to RoCE") {
  const Port card = roce("mlx5_1", {"fe80::1", "::ffff:10.0.0.1"});
  for (const Endpoint& endpoint : choose({{infiniband("mlx5_0", 7), card}, {card}})) {
    CHECK(endpoint.port.device == "mlx5_1");
  }
  CHECK(choose({{infiniband("mlx5_0", 7)}, {card}}).empty());
}

TEST_CASE("the fastest common subnet wins, and then its nearest port") {
  Port storage = infiniband("mlx5_0", 3, edr, 200);
  Port near = infiniband("mlx5_2", 5, ndr);
  storage.is_near = near.is_near = true;
  const auto chosen = choose({{storage, infiniband("mlx5_1", 4, ndr), near}, {storage, infiniband("mlx5_1", 6, hdr)}});
  CHECK(chosen.at(0).port.device == "mlx5_2");
  CHECK(chosen.at(1).port.device == "mlx5_1");
  CHECK(choose({{storage}, {near}}).empty());
}

TEST_CASE("each host finds a routable RoCE v2 GID in its own table") {
  const Port plain = roce("mlx5_0", {"fe80::1", "::ffff:10.0.0.1"});
  const Port with_ipv6 = roce("mlx5_0", {"fe80::2", "2001:db8::2", "::ffff:10.0.1.2"});
  const auto chosen = choose({{plain}, {with_ipv6}});
  CHECK(chosen.at(0).gid.gid_index == 3);
  CHECK(chosen.at(1).gid.gid_index == 5);
  CHECK(choose({{plain}, {roce("mlx5_0", {"fe80::2"})}}).at(0).gid.gid_index == 1);

  system::VerbsSettings settings;
  settings.traffic_class = 104;
  const ibv_ah_attr path = path_to(address_of(chosen[1], 1, "n1"), chosen[0], settings);
  CHECK(path.is_global == 1);
  CHECK(path.grh.sgid_index == 3);
  CHECK(path.grh.dgid.raw[15] == 2);
  CHECK(path.grh.hop_limit > 1);
  CHECK(path.grh.traffic_class == 104);
}

TEST_CASE("InfiniBand goes by LID, with a global route only if either end needs one") {
  Port here = infiniband("mlx5_0", 7);
  Port there = infiniband("mlx5_1", 9);
  const int needing = GENERATE(0, 1, 2);
  if (needing > 0) (needing == 1 ? here : there).attributes.flags = IBV_QPF_GRH_REQUIRED;
  const auto chosen = choose({{here}, {there}});
  system::VerbsSettings settings;
  settings.service_level = 3;
  const Address peer = address_of(chosen.at(1), 5, "n1");
  const ibv_ah_attr path = path_to(peer, chosen.at(0), settings);
  CHECK(path.dlid == 9);
  CHECK(path.sl == 3);
  CHECK(path.port_num == 1);
  CHECK(path.is_global == (needing > 0));
  CHECK(describe(peer) == "rank 5 (n1, mlx5_1 port 1, LID 9)");
}

TEST_CASE("settings choose the device, the port and the GID") {
  Port second = roce("mlx4_0", {"fe80::2", "::ffff:10.0.0.2"});
  second.number = 2;
  system::VerbsSettings settings;
  settings.device = "mlx4_0";
  settings.port = 2;
  settings.gid_index = 2;
  const Endpoint chosen = choose({{infiniband("mlx5_0", 7), infiniband("mlx4_0", 8), second}}, settings).at(0);
  CHECK(chosen.port.number == 2);
  CHECK(chosen.fabric.kind == AddressKind::roce_v1);
  settings.gid_index = 9;
  CHECK(refusal({second}, settings).ends_with("mlx4_0 port 2 has no GID at VERBATIM_VERBS_GID_INDEX=9"));
}

TEST_CASE("with no usable port, the error says what is wrong with each") {
  Port down = infiniband("mlx5_0", 0);
  Port unmanaged = infiniband("mlx5_1", 0);
  down.attributes.state = IBV_PORT_DOWN;
  unmanaged.attributes.state = IBV_PORT_INIT;
  const std::string message = refusal({down, unmanaged});
  CHECK(message.find("mlx5_0 port 1 is down") != std::string::npos);
  CHECK(message.find("mlx5_1 port 1 is waiting for a subnet manager") != std::string::npos);
  CHECK(refusal({}).starts_with("there is no RDMA device"));
}

TEST_CASE("pools fit a small locked-memory limit together, with room to spare") {
  ibv_device_attr device{};
  device.max_qp_wr = device.max_srq_wr = 32767;
  device.max_cqe = device.max_mr = 4194303;
  device.max_sge = device.max_sge_rd = 30;
  const std::size_t lockable = GENERATE(1U << 20U, 8U << 20U, 64U << 20U);
  const Limits limits(device, {}, lockable, 1000);
  CHECK((limits.receive_buffers + limits.send_buffers) * buffer_size + limits.staging_bytes + limits.cache_bytes <
        lockable / 8 * 7);
  CHECK(limits.window >= 2);
}

}  // namespace
}  // namespace verbatim::transport::verbs
