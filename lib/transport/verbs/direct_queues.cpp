#include "lib/transport/verbs/direct_queues.hpp"

#include <dlfcn.h>
#include <infiniband/mlx5dv.h>

#include <stdexcept>

namespace verbatim::transport::verbs {
namespace {

/// Only hosts with this make of adapter need its library.
template <class Function>
Function* from_mlx5(const char* name) {
  static const bool is_loaded = dlopen("libmlx5.so.1", RTLD_NOW | RTLD_GLOBAL) != nullptr;
  void* function = is_loaded ? dlsym(RTLD_DEFAULT, name) : nullptr;
  if (!function) throw std::runtime_error(std::string(name) + " is missing; install libmlx5, from rdma-core");
  return reinterpret_cast<Function*>(function);
}
#define VERBATIM_MLX5(name) from_mlx5<decltype(name)>(#name)

}  // namespace

DirectQueues::DirectQueues(VerbsTransport& transport, Range memory, datatype::MemoryKind kind)
    : transport_(transport),
      device_(transport.adapter()),
      memory_(memory),
      spare_(device_.allocate(system::page_size(), IBV_ACCESS_LOCAL_WRITE)) {
  if (!VERBATIM_MLX5(mlx5dv_is_supported)(device_.context()->device) || !device_.limits().has_atomics)
    throw std::runtime_error(describe(device_.endpoint()) + " is not a ConnectX adapter with atomics");
  if (memory.length == 0) return;
  constexpr unsigned access =
      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
  region_ =
      kind == datatype::MemoryKind::host ? device_.try_register(memory, access) : register_gpu_memory(device_, memory);
  if (!region_) device_.fail("registering the window", errno);
}

DirectQueues::Greeting DirectQueues::open(PeerId peer, std::uint32_t depth) {
  ibv_qp_init_attr_ex wanted{};
  wanted.qp_type = IBV_QPT_RC;
  wanted.cap.max_send_wr = depth;
  wanted.cap.max_send_sge = 1;
  wanted.cap.max_inline_data = sizeof(std::uint64_t);
  wanted.comp_mask = IBV_QP_INIT_ATTR_PD;
  wanted.pd = device_.domain();
  // Otherwise the adapter may leave a small read's data in its completion entry, for the driver to copy.
  mlx5dv_qp_init_attr special{};
  special.comp_mask = MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS;
  special.create_flags = MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE;

  // The driver sizes the ring for the longest requests, so it holds more of ours. Each needs room for its completion.
  constexpr std::uint32_t largest_growth = 8;
  Pair& pair = pairs_[peer];
  pair.completions = device_.own(
      "ibv_create_cq", ibv_create_cq(device_.context(), static_cast<int>(largest_growth * depth), nullptr, nullptr, 0));
  wanted.send_cq = wanted.recv_cq = pair.completions.get();
  pair.queue_pair =
      device_.own("mlx5dv_create_qp", VERBATIM_MLX5(mlx5dv_create_qp)(device_.context(), &wanted, &special));
  ibv_qp_attr attributes{};
  attributes.qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
  device_.initialize(pair.queue_pair.get(), attributes, IBV_QP_ACCESS_FLAGS);
  return {memory_.address, region_ ? region_->rkey : 0, pair.queue_pair->qp_num};
}

DirectQueues::Rings DirectQueues::connect(PeerId peer, const Greeting& theirs) {
  const Pair& pair = pairs_.at(peer);
  const Address address = transport_.fetch_address(static_cast<int>(peer));
  if (!transport_.factory().connect(pair.queue_pair.get(), transport_.address(), address, theirs.queue_pair, 0))
    throw std::runtime_error("there is no route to " + describe(address));

  mlx5dv_qp requests{};
  mlx5dv_cq completions{};
  mlx5dv_obj objects{};
  objects.qp = {pair.queue_pair.get(), &requests};
  objects.cq = {pair.completions.get(), &completions};
  device_.check("mlx5dv_init_obj", VERBATIM_MLX5(mlx5dv_init_obj)(&objects, MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ));
  if (requests.sq.stride != MLX5_SEND_WQE_BB || completions.cqe_size != sizeof(mlx5_cqe64))
    throw std::runtime_error("the adapter's completion entries are not of 64 bytes; unset MLX5_CQE_SIZE");
  if (completions.cqe_cnt < requests.sq.wqe_cnt)
    throw std::runtime_error("the adapter's send queue outgrew its completion queue");
  return {.number = pair.queue_pair->qp_num,
          .requests = {address_of(requests.sq.buf), std::size_t{requests.sq.wqe_cnt} * requests.sq.stride},
          .request_count = requests.sq.wqe_cnt,
          .request_record = {address_of(&requests.dbrec[MLX5_SND_DBR]), sizeof(std::uint32_t)},
          .doorbell = {address_of(requests.bf.reg), sizeof(std::uint64_t)},
          .completions = {address_of(completions.buf), std::size_t{completions.cqe_cnt} * completions.cqe_size},
          .completion_count = completions.cqe_cnt,
          .completion_record = {address_of(completions.dbrec), sizeof(std::uint32_t)}};
}

}  // namespace verbatim::transport::verbs
