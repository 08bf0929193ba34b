#include "lib/transport/verbs/ports.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <span>

#include "lib/system/errors.hpp"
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

std::vector<Port> ports_of(ibv_device* device) {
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
  }
  // Only entries in use need room, and libibverbs refuses a buffer whose size does not fit 16 bits.
  std::vector<ibv_gid_entry> gids(std::min(table_size, UINT16_MAX / sizeof(ibv_gid_entry)));
  const ssize_t count = ibv_query_gid_table(context.get(), gids.data(), gids.size(), 0);
  if (count < 0) return failed("ibv_query_gid_table", static_cast<int>(-count));
  for (const ibv_gid_entry& gid : std::span(gids).first(count)) ports.at(gid.port_num - 1).gids.push_back(gid);
  return ports;
}

}  // namespace

std::vector<Port> survey_ports() {
  const DeviceList list;
  std::vector<Port> ports;
  for (ibv_device* device : list.devices()) std::ranges::move(ports_of(device), std::back_inserter(ports));
  return ports;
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
