#include "lib/transport/verbs/ports.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <span>

#include "lib/system/errors.hpp"
#include "lib/system/files.hpp"
#include "lib/system/topology.hpp"

namespace verbatim::transport::verbs {
namespace {

class DeviceList {
 public:
  DeviceList() : list_(ibv_get_device_list(&count_)) {
    // ENOSYS means a kernel without RDMA, and so just no devices.
    if (!list_ && errno != ENOSYS) system::throw_errno("ibv_get_device_list failed");
  }
  std::span<ibv_device*> devices() const { return {list_.get(), list_ ? static_cast<std::size_t>(count_) : 0}; }

 private:
  int count_ = 0;
  Owned<ibv_device*> list_;
};

bool is_near(const std::string& device) {
  const system::CpuSet near = system::cpus_near_adapter(device);
  return std::ranges::includes(near, system::allowed_cpus());
}

/// Returns 0 or an error number.
int read_partitions(ibv_context* context, Port& port, std::optional<int> wanted_key) {
  bool has_enough = false;
  for (std::uint16_t index = 0; index < port.attributes.pkey_tbl_len; ++index) {
    __be16 key = 0;
    if (ibv_query_pkey(context, port.number, index, &key) != 0) return errno != 0 ? errno : EIO;
    const Partition partition{ntohs(key), index};
    if (partition.number() == 0 && has_enough) break;
    if (partition.number() == 0) continue;
    port.partitions.push_back(partition);
    has_enough |= partition.key == (wanted_key.value_or(partition.key) | Partition::full_member);
  }
  return 0;
}

std::vector<Port> ports_of(ibv_device* device, std::optional<int> partition_key) {
  Port common;
  common.device = ibv_get_device_name(device);
  const auto unfit = [&](std::string defect) {
    common.defect = std::move(defect);
    return std::vector{common};
  };
  const auto failed = [&](const std::string& call, int error) {
    return unfit("fails in " + call + ": " + std::strerror(error));
  };
  if (device->transport_type != IBV_TRANSPORT_IB) return unfit("is neither InfiniBand nor RoCE");
  const Owned<ibv_context> context(ibv_open_device(device));
  if (!context) return failed("ibv_open_device (see the permissions of /dev/infiniband)", errno);
  ibv_device_attr attributes{};
  if (const int error = ibv_query_device(context.get(), &attributes)) return failed("ibv_query_device", error);
  if (attributes.max_srq == 0 || attributes.max_qp_rd_atom == 0) return unfit("lacks shared receive queues or reads");
  common.is_near = is_near(common.device);

  std::vector<Port> ports(attributes.phys_port_cnt, common);
  std::size_t table_size = 1;
  for (int number = 1; Port & port : ports) {
    port.number = number++;
    if (const int error = ibv_query_port(context.get(), port.number, &port.attributes)) {
      return failed("ibv_query_port", error);
    }
    table_size += port.attributes.gid_tbl_len;
    if (port.attributes.state != IBV_PORT_ACTIVE) continue;
    if (port.attributes.link_layer == IBV_LINK_LAYER_ETHERNET) {
      port.traffic_class = parse_traffic_class(
          system::read_file(std::string(device->ibdev_path) + "/tc/" + std::to_string(port.number) + "/traffic_class"));
    }
    if (const int error = read_partitions(context.get(), port, partition_key)) return failed("ibv_query_pkey", error);
  }
  // Only entries in use need room, and libibverbs refuses a buffer whose size does not fit 16 bits.
  std::vector<ibv_gid_entry> gids(std::min(table_size, UINT16_MAX / sizeof(ibv_gid_entry)));
  const ssize_t count = ibv_query_gid_table(context.get(), gids.data(), gids.size(), 0);
  if (count < 0) return failed("ibv_query_gid_table", static_cast<int>(-count));
  for (const ibv_gid_entry& gid : std::span(gids).first(count)) ports.at(gid.port_num - 1).gids.push_back(gid);
  return ports;
}

}  // namespace

std::vector<Port> survey_ports(std::optional<int> partition_key) {
  const DeviceList list;
  std::vector<Port> ports;
  for (ibv_device* device : list.devices()) {
    std::ranges::move(ports_of(device, partition_key), std::back_inserter(ports));
  }
  return ports;
}

std::optional<int> parse_traffic_class(const std::string& text) {
  int number = -1;
  const bool is_set =
      std::sscanf(text.c_str(), "Global tclass=%4d", &number) == 1 && number >= 0 && number <= UINT8_MAX;
  return is_set ? std::optional(number) : std::nullopt;
}

Owned<ibv_context> open_adapter(const std::string& name) {
  const DeviceList list;
  for (ibv_device* device : list.devices()) {
    if (name == ibv_get_device_name(device)) return Owned<ibv_context>(ibv_open_device(device));
  }
  errno = ENODEV;
  return nullptr;
}

}  // namespace verbatim::transport::verbs
