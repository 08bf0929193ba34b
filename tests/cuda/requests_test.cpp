// Holds a kernel's work requests against those that the helpers of mlx5dv.h build. The test is the adapter.
#include <endian.h>
#include <infiniband/mlx5dv.h>
#include <sched.h>

#include <atomic>
#include <cstring>
#include <mpix_device.cuh>

#include "tests/cuda/support.hpp"
#include "tests/cuda/test_kernels.hpp"

namespace verbatim::tests {
namespace {

constexpr unsigned depth = 4, completion_count = 8;

/// All that the kernel sees, in pinned memory.
struct Rings {
  std::array<mpix::Entry, depth> requests;
  std::array<mlx5_cqe64, completion_count> completions;
  std::array<unsigned, 2> records;
  mpix::Word doorbell;
  int code;
};

using RawRequest = std::array<unsigned char, MLX5_SEND_WQE_BB>;

RawRequest as_mlx5dv_builds_it(const mpix::Queue& queue, const Sample& sample, std::uint16_t index) {
  alignas(16) RawRequest raw{};
  constexpr std::array opcodes{MLX5_OPCODE_RDMA_WRITE, MLX5_OPCODE_RDMA_READ, MLX5_OPCODE_RDMA_WRITE,
                               MLX5_OPCODE_ATOMIC_FA};
  std::size_t used = 0;
  const auto append = [&](const auto& segment) {
    std::memcpy(&raw[used], &segment, sizeof segment);
    used += sizeof segment;
  };
  mlx5_wqe_ctrl_seg control{};
  mlx5dv_set_ctrl_seg(&control, index, opcodes.at(sample.kind), 0, queue.number, MLX5_WQE_CTRL_CQ_UPDATE,
                      sample.kind == Sample::add ? 4 : 3, 0, 0);
  append(control);
  append(mlx5_wqe_raddr_seg{htobe64(queue.remote_base + sample.offset), htobe32(queue.remote_key), 0});
  mlx5_wqe_data_seg data{};
  if (sample.kind == Sample::set) {
    append(mlx5_wqe_inl_data_seg{htobe32(MLX5_INLINE_SEG | sizeof sample.value)});
    append(sample.value);
    return raw;
  }
  if (sample.kind == Sample::add) {
    append(mlx5_wqe_atomic_seg{htobe64(sample.value), 0});
    mlx5dv_set_data_seg(&data, sizeof sample.value, queue.spare_key, queue.spare_word);
  } else {
    mlx5dv_set_data_seg(&data, sample.bytes, queue.local_key, queue.local_base + sample.own_offset);
  }
  append(data);
  return raw;
}

}  // namespace

TEST_CASE("a kernel's requests are mlx5's, byte for byte, as its ring and its index wrap", "[requests]") {
  const bool ends_in_error = GENERATE(false, true);
  const gpu::Current current;
  const gpu::Kernel post_samples = test_kernel("post_samples");
  const gpu::Stream stream;
  void* pinned = nullptr;
  cuda::driver::allocate_pinned(&pinned, sizeof(Rings), cuda::host_portable | cuda::host_mapped);
  Rings& rings = *new (pinned) Rings{};
  for (mlx5_cqe64& entry : rings.completions) entry.op_own = MLX5_CQE_INVALID << 4;

  // The request's index has 16 bits, and the record of completions 24.
  constexpr mpix::Word first = (1 << 24) - 16;
  constexpr int count = 40;
  const mpix::Queue queue{first,
                          first,
                          first,
                          0,
                          0,
                          0xabcdef,
                          depth,
                          completion_count,
                          0x11223344,
                          0x55667788,
                          0x99aabbcc,
                          0x7f0102030000,
                          0x7e0405060000,
                          0x7d0708090a08,
                          rings.requests.data(),
                          reinterpret_cast<mpix::Entry*>(rings.completions.data()),
                          &rings.records[0],
                          &rings.records[1],
                          &rings.doorbell};
  const gpu::Array<mpix::Queue> queue_there(std::vector{queue});
  const gpu::Array<mpix::Part> part(std::vector{mpix::Part{nullptr, SIZE_MAX, queue_there.data()}});
  const gpu::Array<MPIX_Kernel_win_state> win(
      std::vector{MPIX_Kernel_win_state{reinterpret_cast<char*>(4096), SIZE_MAX, 1, part.data(), nullptr}});
  post_samples.start(1, 1, stream, win.data(), count, &rings.code);

  const auto posted = [&] {
    return static_cast<std::uint16_t>(be32toh(std::atomic_ref(rings.records[0]).load()) - first);
  };
  const auto rung = [&] {
    return static_cast<std::uint16_t>((be32toh(std::atomic_ref(rings.doorbell).load() & UINT32_MAX) >> 8) + 1 - first);
  };
  while (std::atomic_ref(rings.doorbell).load() == 0) sched_yield();
  for (int done = 0; done < count; ++done) {
    // The queue fills, and the kernel goes no further.
    const int expected = std::min(done + static_cast<int>(depth), count);
    while (rung() < expected) sched_yield();
    CHECK(std::pair<int, int>(posted(), rung()) == std::pair(expected, expected));
    CHECK(rings.doorbell == rings.requests[(first + expected - 1) % depth].words[0]);
    const mpix::Word index = first + done;
    CHECK(std::bit_cast<RawRequest>(rings.requests[index % depth]) ==
          as_mlx5dv_builds_it(queue, sample_of(done), index));
    const unsigned opcode = ends_in_error && done == count - 1 ? MLX5_CQE_REQ_ERR : MLX5_CQE_REQ;
    std::atomic_ref(rings.completions[index % completion_count].op_own) = opcode << 4 | index / completion_count % 2;
  }
  stream.wait();
  CHECK(be32toh(rings.records[1]) == (first + count) % (1 << 24));
  CHECK(rings.code == (ends_in_error ? MPI_ERR_OTHER : MPI_SUCCESS));
  cuda::driver::free_pinned(pinned);
}

}  // namespace verbatim::tests
