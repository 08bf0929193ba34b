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
  port.partitions = {Partition{}};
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
  FabricList common = fabrics_of(usable_endpoints(hosts[0], settings), 0);
  for (int host = 0; const auto& ports : hosts) {
    common = common_fabrics(common, fabrics_of(usable_endpoints(ports, settings), host++));
  }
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

Port member_of(const std::vector<std::uint16_t>& keys) {
  Port port = infiniband("mlx5_0", 7);
  port.partitions.clear();
  for (std::uint16_t index = 0; const std::uint16_t key : keys) port.partitions.push_back({key, index++});
  return port;
}

TEST_CASE("the job takes the first partition in which all hosts can talk") {
  const auto chosen = choose({{member_of({0x7fff, 0x8003, 0x8002})}, {member_of({0x7fff, 0x8002})}});
  CHECK(chosen.at(0).partition.index == 2);
  CHECK(chosen.at(1).partition.index == 1);
  const Port both = member_of({0xffff, 0x8001});
  CHECK(choose({{both}, {both}}).at(0).partition.index == 0);
  CHECK(choose({{member_of({0x7fff, 0x8001})}, {both}}).at(1).partition.key == 0x8001);
  CHECK(choose({{member_of({0x7fff, 0xffff})}, {both}}).at(0).partition.index == 1);
  CHECK(choose({{member_of({0x8001})}, {member_of({0x8002})}}).empty());

  const Port limited = member_of({0x7fff});
  CHECK(describe(choose({{limited}, {both}}).at(0)).ends_with("limited partition key 0x7fff)"));
  CHECK(choose({{limited}, {both}, {limited}}).empty());

  system::VerbsSettings settings;
  settings.partition_key = GENERATE(0x0001, 0x8001);
  CHECK(choose({{both}, {member_of({0xffff, 0x0001})}}, settings).at(1).partition.index == 1);
  CHECK(refusal({limited}, settings).ends_with("is not in the partition that VERBATIM_VERBS_PKEY names"));
}

TEST_CASE("RoCE v2 takes the port's traffic class or else 106, and other fabrics 0") {
  const auto class_of = [](const Port& port, const system::VerbsSettings& settings = {}) {
    const Endpoint endpoint = choose({{port}}, settings).at(0);
    return int{path_to(address_of(endpoint, 1, "n1"), endpoint, settings).grh.traffic_class};
  };
  Port card = roce("mlx5_0", {"::ffff:10.0.0.1"});
  CHECK(class_of(card) == 106);
  card.traffic_class = parse_traffic_class("Global tclass=160\n");
  CHECK(class_of(card) == 160);
  for (const char* text : {"", "Global tclass=-1", "Global tclass=256"}) CHECK(!parse_traffic_class(text));

  system::VerbsSettings version_1;
  version_1.gid_index = 0;
  CHECK(class_of(card, version_1) == 0);
  Port routed = infiniband("mlx5_0", 7);
  routed.attributes.flags = IBV_QPF_GRH_REQUIRED;
  CHECK(class_of(routed) == 0);
}

TEST_CASE("hosts count their rails alike, by subnet on RoCE and by name on InfiniBand") {
  const auto nth_device = [](const std::vector<Port>& ports, std::size_t nth) {
    const auto endpoints = usable_endpoints(ports, {});
    const Fabric fabric = fabrics_of(endpoints, 0).fabrics[0];
    CHECK(fabric.endpoints == 2);
    return nth_endpoint(endpoints, fabric, nth).port.device;
  };
  const std::vector crossed{roce("mlx5_0", {"::ffff:10.0.2.1"}), roce("mlx5_1", {"::ffff:10.0.1.1"})};
  CHECK(nth_device(crossed, 0) == "mlx5_1");
  CHECK(nth_device(crossed, 3) == "mlx5_0");
  CHECK(nth_device({infiniband("mlx5_1", 3), infiniband("mlx5_0", 4)}, 0) == "mlx5_0");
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

ibv_device_attr connectx() {
  ibv_device_attr device{};
  device.max_qp = 131072;
  device.max_qp_wr = device.max_srq_wr = 32767;
  device.max_cqe = device.max_mr = 4194303;
  device.max_sge = device.max_sge_rd = 30;
  return device;
}

TEST_CASE("pools fit a small locked-memory limit together, with room to spare") {
  const std::size_t lockable = GENERATE(1U << 20U, 8U << 20U, 64U << 20U);
  const Limits limits(connectx(), {}, lockable, {1000, 1}, std::nullopt);
  CHECK((limits.receive_buffers + limits.send_buffers) * buffer_size + limits.staging_bytes + limits.cache_bytes <
        lockable / 8 * 7);
  CHECK(limits.first_credits >= 2);
}

TEST_CASE("connections stay within the setting, the adapter and locked memory") {
  const auto connections = [](std::size_t lockable, std::size_t ranks_on_host, std::optional<int> setting) {
    return Limits(connectx(), {}, lockable, {10'000, ranks_on_host}, setting).connections;
  };
  CHECK(connections(unlimited, 128, std::nullopt) == 256);
  CHECK(connections(unlimited, 128, 10) == 10);
  CHECK(connections(unlimited, 512, std::nullopt) == 191);
  CHECK(connections(8U << 20U, 128, std::nullopt) == 24);
  CHECK(connections(unlimited, 128, 1) == 2);
}

TEST_CASE("all credits together fit the receive queue") {
  const int ranks = GENERATE(2, 4, 5, 64, 65, 257, 1'000'000);
  const std::size_t lockable = GENERATE(as<std::size_t>{}, 1U << 20U, 8U << 20U, unlimited);
  const Limits limits(connectx(), {}, lockable, {ranks, 1}, std::nullopt);
  const std::uint32_t peers = std::min<std::uint32_t>(limits.connections, ranks - 1);
  CHECK(peers * (limits.first_credits + 1) + limits.spare_credits + limits.receive_batch <= limits.receive_buffers);
  if (ranks <= 4 && lockable == unlimited) CHECK(limits.first_credits == 64);
}

}  // namespace
}  // namespace verbatim::transport::verbs
