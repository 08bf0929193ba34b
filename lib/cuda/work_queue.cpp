#include "lib/cuda/work_queue.hpp"

#include <endian.h>
#include <infiniband/mlx5dv.h>

#include <cstring>

namespace verbatim::cuda {
namespace {

/// The doorbell and the two records, each of which has one writer.
constexpr std::size_t line = 64, header_size = 3 * line;

struct Request {
  mlx5_wqe_ctrl_seg control;
  mlx5_wqe_raddr_seg remote;
  union {
    mlx5_wqe_data_seg data;
    mlx5_wqe_atomic_seg atomic;
  };
  mlx5_wqe_data_seg fetched;
};
static_assert(sizeof(Request) == sizeof(mpix::Entry) && sizeof(mlx5_cqe64) == sizeof(mpix::Entry));

}  // namespace

std::size_t WorkQueue::memory_for(std::uint32_t depth) { return header_size + 2 * sizeof(mpix::Entry) * depth; }

WorkQueue::WorkQueue(std::byte* memory, std::uint32_t number, std::uint32_t depth) {
  queue_.number = number;
  queue_.request_count = queue_.completion_count = depth;
  queue_.doorbell = reinterpret_cast<mpix::Word*>(memory);
  queue_.request_record = reinterpret_cast<unsigned*>(memory + line);
  queue_.completion_record = reinterpret_cast<unsigned*>(memory + 2 * line);
  queue_.requests = reinterpret_cast<mpix::Entry*>(memory + header_size);
  queue_.completions = queue_.requests + depth;
  for (std::uint32_t slot = 0; slot < depth; ++slot)
    reinterpret_cast<mlx5_cqe64&>(queue_.completions[slot]).op_own = MLX5_CQE_INVALID << 4;
}

/// The doorbell holds the start of the last request, which has that request's index.
std::uint16_t WorkQueue::rung() const {
  const std::uint64_t start = std::atomic_ref(*queue_.doorbell).load(std::memory_order_acquire);
  return start == 0 ? 0 : (be32toh(static_cast<std::uint32_t>(start)) >> 8) + 1;
}

bool WorkQueue::is_busy() const { return rung() != static_cast<std::uint16_t>(completed_); }

std::optional<WorkRequest> WorkQueue::peek() const {
  if (rung() == static_cast<std::uint16_t>(taken_)) return std::nullopt;
  Request raw{};
  std::memcpy(&raw, &queue_.requests[next_slot()], sizeof raw);
  const std::uint32_t first = be32toh(raw.control.opmod_idx_opcode), count = be32toh(raw.data.byte_count);
  WorkRequest request{.remote_offset = be64toh(raw.remote.raddr), .length = sizeof(std::uint64_t)};
  if (first >> 8 != static_cast<std::uint16_t>(taken_) || be32toh(raw.control.qpn_ds) >> 8 != queue_.number)
    return request;

  const unsigned opcode = first & 0xff;
  if (opcode == MLX5_OPCODE_ATOMIC_FA) {
    request.verb = WorkRequest::Verb::add_to_signal;
    request.value = be64toh(raw.atomic.swap_add);
  } else if (opcode == MLX5_OPCODE_RDMA_WRITE && count == (MLX5_INLINE_SEG | sizeof request.value)) {
    request.verb = WorkRequest::Verb::set_signal;
    std::memcpy(&request.value, reinterpret_cast<const std::byte*>(&raw.data) + sizeof count, sizeof request.value);
  } else if (opcode == MLX5_OPCODE_RDMA_WRITE || opcode == MLX5_OPCODE_RDMA_READ) {
    request.verb = opcode == MLX5_OPCODE_RDMA_WRITE ? WorkRequest::Verb::write : WorkRequest::Verb::read;
    request.local_offset = be64toh(raw.data.addr);
    request.length = count;
  }
  return request;
}

/// No more requests are in flight than the ring of completions holds, so it has room.
void WorkQueue::complete(bool is_last_bad) {
  for (std::uint64_t index = completed_; index < taken_; ++index) {
    auto& entry = reinterpret_cast<mlx5_err_cqe&>(queue_.completions[index % queue_.completion_count]);
    const bool is_bad = is_last_bad && index + 1 == taken_;
    const auto opcode = static_cast<std::uint32_t>(queue_.requests[index % queue_.request_count].words[0] >> 24 & 0xff);
    entry.syndrome = is_bad ? MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR : 0;
    entry.s_wqe_opcode_qpn = htobe32(opcode << 24 | queue_.number);
    entry.wqe_counter = htobe16(index);
    const unsigned owner = index / queue_.completion_count % 2;
    std::atomic_ref(entry.op_own)
        .store((is_bad ? MLX5_CQE_REQ_ERR : MLX5_CQE_REQ) << 4 | owner, std::memory_order_release);
  }
  completed_ = taken_;
}

}  // namespace verbatim::cuda
