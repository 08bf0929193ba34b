// Preloaded, it makes Soft-RoCE pose as a ConnectX with GPUDirect. Each queue pair from mlx5dv gets rings in memory,
// and a thread that waits for the doorbell, posts what the rings hold to Soft-RoCE, and writes completion entries.
#include <dlfcn.h>
#include <endian.h>
#include <infiniband/mlx5dv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <thread>
#include <utility>

namespace {

void insist(bool condition, const char* otherwise) {
  if (condition) return;
  std::fprintf(stderr, "mock mlx5: %s\n", otherwise);
  std::abort();
}

struct Totals {
  std::atomic<long> requests = 0;
  std::atomic<long> dma_bufs = 0;
  ~Totals() {
    if (requests + dma_bufs > 0)
      std::fprintf(stderr, "mock mlx5: requests=%ld dma-bufs=%ld\n", requests.load(), dma_bufs.load());
  }
} totals;

struct Request {
  mlx5_wqe_ctrl_seg control;
  mlx5_wqe_raddr_seg remote;
  std::array<mlx5_wqe_data_seg, 2> rest;
};

/// As the driver does, it grants more than was asked for, and keeps the small parts of all queues on shared pages.
class Rings {
 public:
  Rings(ibv_qp* queue_pair, unsigned depth) : queue_pair_(queue_pair), count_(2 * std::bit_ceil(depth)) {
    static unsigned made = 0;
    alignas(4096) static std::array<std::array<__be32, 16>, 64> records;
    alignas(4096) static std::array<std::uint64_t, 512> registers;
    records_ = (records[made % 64] = {}).data();
    doorbell_ = &(registers[made++ % 64 * 8] = 0);
    for (unsigned slot = 0; slot < 2 * count_; ++slot) completions_[slot].op_own = MLX5_CQE_INVALID << 4;
    adapter_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

  void describe(mlx5dv_qp& requests, mlx5dv_cq& completions) {
    requests.dbrec = records_;
    requests.sq = {requests_.data(), count_, MLX5_SEND_WQE_BB};
    requests.bf.reg = doorbell_;
    completions.buf = completions_.data();
    completions.dbrec = records_ + 8;
    completions.cqe_cnt = 2 * count_;
    completions.cqe_size = sizeof(mlx5_cqe64);
  }

 private:
  void run(const std::stop_token& stop) {
    for (std::uint64_t last_ring = 0; !stop.stop_requested(); usleep(200)) {
      const std::uint64_t ring = std::atomic_ref(*doorbell_).load();
      if (std::exchange(last_ring, ring) == ring) continue;
      const auto rung = static_cast<std::uint16_t>((be32toh(ring & UINT32_MAX) >> 8) + 1);
      const auto recorded = static_cast<std::uint16_t>(be32toh(std::atomic_ref(records_[MLX5_SND_DBR]).load()));
      insist(static_cast<std::uint16_t>(recorded - rung) <= count_, "the doorbell rang before the record was written");
      insist(std::memcmp(&ring, &requests_[(rung - 1U) % count_], sizeof ring) == 0,
             "the doorbell does not hold the last request's start");
      while (static_cast<std::uint16_t>(next_) != rung) carry_out(requests_[next_ % count_]);
    }
  }

  void carry_out(const Request& request) {
    const unsigned opcode = be32toh(request.control.opmod_idx_opcode) & 0xff;
    const bool is_atomic = opcode == MLX5_OPCODE_ATOMIC_FA;
    mlx5_wqe_ctrl_seg expected{};
    mlx5dv_set_ctrl_seg(&expected, next_, opcode, 0, queue_pair_->qp_num, MLX5_WQE_CTRL_CQ_UPDATE, is_atomic ? 4 : 3, 0,
                        0);
    insist(std::memcmp(&expected, &request.control, sizeof expected) == 0, "a control segment is wrong");

    const mlx5_wqe_data_seg& data = request.rest[is_atomic ? 1 : 0];
    ibv_sge local{be64toh(data.addr), be32toh(data.byte_count), be32toh(data.lkey)};
    ibv_send_wr work{};
    work.sg_list = &local;
    work.num_sge = 1;
    work.send_flags = IBV_SEND_SIGNALED;
    work.opcode = is_atomic                         ? IBV_WR_ATOMIC_FETCH_AND_ADD
                  : opcode == MLX5_OPCODE_RDMA_READ ? IBV_WR_RDMA_READ
                                                    : IBV_WR_RDMA_WRITE;
    work.wr.rdma = {be64toh(request.remote.raddr), be32toh(request.remote.rkey)};
    if (is_atomic) {
      work.wr.atomic = {be64toh(request.remote.raddr),
                        be64toh(std::bit_cast<mlx5_wqe_atomic_seg>(request.rest[0]).swap_add), 0,
                        be32toh(request.remote.rkey)};
    } else if (local.length & MLX5_INLINE_SEG) {
      local = {reinterpret_cast<std::uintptr_t>(&data.lkey), local.length & ~MLX5_INLINE_SEG, 0};
      work.send_flags |= IBV_SEND_INLINE;
    }
    ibv_send_wr* refused = nullptr;
    insist(ibv_post_send(queue_pair_, &work, &refused) == 0, "Soft-RoCE refused a request");
    ibv_wc result{};
    while (ibv_poll_cq(queue_pair_->send_cq, 1, &result) == 0) usleep(100);

    const unsigned consumed = be32toh(std::atomic_ref(records_[8]).load());
    insist(next_ - consumed < 2 * count_, "the completion queue has overrun");
    mlx5_cqe64& entry = completions_[next_ % (2 * count_)];
    entry.wqe_counter = htobe16(next_);
    std::atomic_ref(entry.op_own) =
        (result.status == IBV_WC_SUCCESS ? MLX5_CQE_REQ : MLX5_CQE_REQ_ERR) << 4 | next_ / (2 * count_) % 2;
    ++next_;
    ++totals.requests;
  }

  alignas(4096) std::array<Request, 256> requests_{};
  alignas(4096) std::array<mlx5_cqe64, 512> completions_{};
  ibv_qp* queue_pair_;
  unsigned count_;
  unsigned next_ = 0;
  __be32* records_;
  std::uint64_t* doorbell_;
  std::jthread adapter_;
};

std::map<ibv_qp*, std::unique_ptr<Rings>> rings;

}  // namespace

#pragma GCC visibility push(default)

bool mlx5dv_is_supported(ibv_device* /*device*/) { return true; }

ibv_qp* mlx5dv_create_qp(ibv_context* /*context*/, ibv_qp_init_attr_ex* wanted, mlx5dv_qp_init_attr* special) {
  insist(special->create_flags & MLX5DV_QP_CREATE_DISABLE_SCATTER_TO_CQE,
         "small reads would land in their completion entries");
  insist(wanted->cap.max_send_wr <= 128, "the mock has no room for so many requests");
  ibv_qp_init_attr plain{nullptr, wanted->send_cq, wanted->recv_cq, nullptr, wanted->cap, wanted->qp_type, 0};
  ibv_qp* queue_pair = ibv_create_qp(wanted->pd, &plain);
  if (queue_pair) rings[queue_pair] = std::make_unique<Rings>(queue_pair, wanted->cap.max_send_wr);
  return queue_pair;
}

int mlx5dv_init_obj(mlx5dv_obj* objects, std::uint64_t kinds) {
  insist(kinds == (MLX5DV_OBJ_QP | MLX5DV_OBJ_CQ) && objects->qp.in->send_cq == objects->cq.in,
         "these objects do not go together");
  rings.at(objects->qp.in)->describe(*objects->qp.out, *objects->cq.out);
  return 0;
}

int ibv_destroy_qp(ibv_qp* queue_pair) {
  if (queue_pair->qp_type == IBV_QPT_RC && !queue_pair->srq) rings.erase(queue_pair);
  return reinterpret_cast<decltype(&ibv_destroy_qp)>(dlvsym(RTLD_NEXT, "ibv_destroy_qp", "IBVERBS_1.1"))(queue_pair);
}

/// The stand-in's descriptor is its allocation's file, at the position of the pages.
ibv_mr* ibv_reg_dmabuf_mr(ibv_pd* domain, std::uint64_t offset, std::size_t length, std::uint64_t address, int file,
                          int access) {
  const std::size_t mapped = offset + length;
  auto* pages =
      static_cast<char*>(mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, file, lseek(file, 0, SEEK_CUR)));
  // The registration pins the pages, so they need not stay mapped.
  ibv_mr* region = ibv_reg_mr_iova2(domain, pages + offset, length, address, access);
  munmap(pages, mapped);
  totals.dma_bufs += region != nullptr;
  return region;
}

#pragma GCC visibility pop
