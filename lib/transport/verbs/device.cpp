#include "lib/transport/verbs/device.hpp"

#include <fcntl.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include <chrono>
#include <stdexcept>
#include <thread>

#include "lib/system/errors.hpp"
#include "lib/transport/verbs/faults.hpp"

namespace verbatim::transport::verbs {
namespace {

/// AMD's Zen processors, from family 17h on, are the ones for which UCX asks for relaxed ordering.
bool prefers_relaxed_ordering() {
#ifdef __x86_64__
  unsigned signature = 0;
  unsigned unused = 0;
  __get_cpuid(1, &signature, &unused, &unused, &unused);
  const unsigned family = (signature >> 8U & 0xfU) + (signature >> 20U & 0xffU);
  return __builtin_cpu_is("amd") && family >= 0x17;
#else
  return false;
#endif
}

}  // namespace

Device::Device(Endpoint endpoint, system::VerbsSettings settings, JobSize job)
    : endpoint_(std::move(endpoint)),
      settings_(std::move(settings)),
      context_(open()),
      domain_(own("ibv_alloc_pd", ibv_alloc_pd(context()))),
      limits_(query(), endpoint_.port.attributes, lockable_memory(), job, settings_.connections),
      data_ordering_(settings_.relaxed_ordering.value_or(prefers_relaxed_ordering()) ? IBV_ACCESS_RELAXED_ORDERING
                                                                                     : 0) {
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

bool Device::is_port_down() const {
  ibv_port_attr port{};
  return ibv_query_port(context(), endpoint_.port.number, &port) == 0 && port.state != IBV_PORT_ACTIVE;
}

bool Device::is_port_going_down() const {
  for (int look = 0; look < 10; ++look) {
    if (is_port_down()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return false;
}

Owned<ibv_mr> Device::try_register(Range range, unsigned access) const {
  // This form drops the optional flags where the kernel does not know them.
  return Owned<ibv_mr>(
      ibv_reg_mr_iova2(domain(), reinterpret_cast<void*>(range.address), range.length, range.address, access));
}

std::optional<PinnedMemory> Device::try_allocate(std::size_t size, unsigned access) const {
  PinnedMemory memory{system::Mapping::anonymous(size), nullptr};
  memory.region = with_room([&] { return try_register(memory.range(), access); });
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
  attributes.pkey_index = endpoint_.partition.index;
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
