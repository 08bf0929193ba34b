#include "lib/transport/verbs/device.hpp"

#include <arpa/inet.h>
#include <fcntl.h>

#include <chrono>
#include <stdexcept>
#include <thread>

#include "lib/system/errors.hpp"
#include "lib/transport/verbs/faults.hpp"

namespace verbatim::transport::verbs {

Device::Device(Endpoint endpoint, system::VerbsSettings settings, int ranks)
    : endpoint_(std::move(endpoint)),
      settings_(std::move(settings)),
      context_(open()),
      domain_(own("ibv_alloc_pd", ibv_alloc_pd(context()))),
      limits_(query(), endpoint_.port.attributes, lockable_memory(), ranks),
      partition_index_(find_partition()) {
  make_nonblocking(context_->async_fd);
}

Owned<ibv_context> Device::open() const {
  // Newer kernels keep registered pages with the parent of a fork by themselves.
  if (ibv_is_fork_initialized() == IBV_FORK_DISABLED && ibv_fork_init() != 0) {
    system::warn("fork is unsafe, since memory was registered before MPI_Init; set RDMAV_FORK_SAFE=1 to allow it");
  }
  return own("ibv_open_device", open_adapter(endpoint_.port.device).release());
}

ibv_device_attr Device::query() const {
  ibv_device_attr attributes{};
  check("ibv_query_device", ibv_query_device(context(), &attributes));
  return attributes;
}

bool Device::is_port_going_down() const {
  for (int look = 0; look < 10; ++look) {
    ibv_port_attr port{};
    if (ibv_query_port(context(), endpoint_.port.number, &port) == 0 && port.state != IBV_PORT_ACTIVE) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return false;
}

std::uint16_t Device::find_partition() const {
  if (!settings_.partition_key) return 0;
  constexpr int full_member = 0x8000;
  for (const int key : {*settings_.partition_key | full_member, *settings_.partition_key & ~full_member}) {
    const int index = ibv_get_pkey_index(context(), endpoint_.port.number, htons(key));
    if (index >= 0) return index;
  }
  throw std::runtime_error(describe(endpoint_) + " is not in the partition that VERBATIM_VERBS_PKEY names");
}

Owned<ibv_mr> Device::try_register(Range range, unsigned access) const {
  // The macro of the same name picks between two functions by what the optimiser knows of the flags.
  return Owned<ibv_mr>(
      (ibv_reg_mr)(domain(), reinterpret_cast<void*>(range.address), range.length, static_cast<int>(access)));
}

std::optional<PinnedMemory> Device::try_allocate(std::size_t size, unsigned access) const {
  PinnedMemory memory{system::Mapping::anonymous(size), nullptr};
  memory.region = try_register(memory.range(), access);
  if (!memory.region) return std::nullopt;
  return memory;
}

PinnedMemory Device::allocate(std::size_t size, unsigned access) const {
  auto memory = try_allocate(size, access);
  if (!memory) fail("ibv_reg_mr", errno);
  return std::move(*memory);
}

void Device::initialize(ibv_qp* queue_pair, ibv_qp_attr attributes, int mask) const {
  attributes.qp_state = IBV_QPS_INIT;
  attributes.pkey_index = partition_index_;
  attributes.port_num = endpoint_.port.number;
  check("ibv_modify_qp", ibv_modify_qp(queue_pair, &attributes, mask | IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT));
}

void Device::fail(const char* call, int error) const {
  throw std::runtime_error(std::string(call) + " failed on " + describe(endpoint_) + ": " + explain_error(error));
}

void make_nonblocking(int descriptor) {
  if (::fcntl(descriptor, F_SETFL, ::fcntl(descriptor, F_GETFL) | O_NONBLOCK) != 0) {
    system::throw_errno("cannot make the adapter's events non-blocking");
  }
}

}  // namespace verbatim::transport::verbs
