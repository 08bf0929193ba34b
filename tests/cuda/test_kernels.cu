// The tests' kernels. nvcc builds them for a GPU, and stand_in/test_twins.cpp for the host.
#include "docs/examples/halo_kernel.cuh"
#include "tests/cuda/test_kernels.hpp"

using namespace verbatim::tests;

extern "C" __global__ void add_to_all(int* values, int count, int term) {
  for (unsigned at = blockIdx.x * blockDim.x + threadIdx.x; at < unsigned(count); at += gridDim.x * blockDim.x)
    values[at] += term;
}

/// Each block writes a partition.
extern "C" __global__ void produce(MPIX_Prequest request, int* values, int count, int first) {
  for (unsigned at = blockIdx.x * count + threadIdx.x; at < (blockIdx.x + 1) * count; at += blockDim.x)
    values[at] = first + int(at);
  __syncthreads();
  if (threadIdx.x == 0) MPIX_Pready(int(blockIdx.x), request);
}

/// Each block copies a partition as soon as it is told that it has come.
extern "C" __global__ void consume(MPIX_Prequest request, const int* values, int count, int* copies) {
  for (int flag = 0; threadIdx.x == 0 && !flag;) MPIX_Parrived(request, int(blockIdx.x), &flag);
  __syncthreads();
  for (unsigned at = blockIdx.x * count + threadIdx.x; at < (blockIdx.x + 1) * count; at += blockDim.x)
    copies[at] = values[at];
}

/// In each round every block sends its slice to the next rank, checks the one from the rank before, and reads its own
/// back.
extern "C" __global__ void exchange(MPIX_Kernel_win win, Exchange call) {
  char* base = static_cast<char*>(MPIX_Win_base(win));
  const size_t slice = size_t(blockIdx.x) * call.bytes, area = size_t(gridDim.x) * call.bytes;
  const size_t sent = Exchange::signal_bytes + slice, received = sent + area, read_back = received + area;
  const size_t arrivals = 0, departures = 8 + 8 * size_t(blockIdx.x);
  const int next = (call.rank + 1) % call.ranks, previous = (call.rank + call.ranks - 1) % call.ranks;
  const auto byte_of = [&](int rank, int round, size_t at) { return char(rank * 31 + round * 7 + (slice + at) % 251); };
  // By threads, each has its own bytes of the slice.
  const size_t share = call.bytes / blockDim.x, own = threadIdx.x * share;
  const unsigned long long signals_in_round = gridDim.x * (call.by_block ? 1 : blockDim.x);
  int faults = 0;

  for (int round = 0; round < call.rounds; ++round) {
    for (size_t at = threadIdx.x; at < call.bytes; at += blockDim.x) base[sent + at] = byte_of(call.rank, round, at);
    __syncthreads();
    if (call.by_block) {
      faults += MPIX_Put_signal_block(base + sent, call.bytes, next, received, arrivals, 1, MPIX_SIGNAL_ADD, win) != 0;
      faults += MPIX_Flush_block(next, win) != 0;
      faults += MPIX_Get_block(base + read_back, call.bytes, next, received, win) != 0;
      faults += MPIX_Flush_block(next, win) != 0;
    } else {
      faults += MPIX_Put(base + sent + own, share / 2, next, received + own, win) != 0;
      faults += MPIX_Put_signal(base + sent + own + share / 2, share - share / 2, next, received + own + share / 2,
                                arrivals, 1, MPIX_SIGNAL_ADD, win) != 0;
      faults += MPIX_Flush(next, win) != 0;
      faults += MPIX_Get(base + read_back + own, share, next, received + own, win) != 0;
      faults += MPIX_Flush(next, win) != 0;
    }
    MPIX_Wait_signal_block(arrivals, (round + 1) * signals_in_round, win);
    for (size_t at = threadIdx.x; at < call.bytes; at += blockDim.x) {
      faults += base[received + at] != byte_of(previous, round, at);
      faults += base[read_back + at] != byte_of(call.rank, round, at);
    }
    // No block of the rank before may begin the next round until all of this rank's have checked this one.
    MPIX_Put_signal_block(nullptr, 0, previous, 0, departures, round + 1, MPIX_SIGNAL_SET, win);
    for (size_t block = threadIdx.x; block < gridDim.x; block += blockDim.x)
      MPIX_Wait_signal(8 + 8 * block, round + 1, win);
    __syncthreads();
  }
  faults += MPIX_Flush_block(previous, win) != 0;
  atomicAdd(call.faults, faults);
}

/// Puts the first half of its part in the other's second half, and does not flush.
extern "C" __global__ void put_half(MPIX_Kernel_win win, int rank, size_t half) {
  MPIX_Put(MPIX_Win_base(win), half, rank, half, win);
}

/// The window has `size` bytes on each rank.
extern "C" __global__ void misuse(MPIX_Kernel_win win, int rank, size_t size, int* codes) {
  char* base = static_cast<char*>(MPIX_Win_base(win));
  *codes++ = MPIX_Put(base, 8, rank, size - 7, win);
  *codes++ = MPIX_Get(base, 8, rank, ~size_t(0), win);
  *codes++ = MPIX_Put(base + size - 7, 8, rank, 0, win);
  *codes++ = MPIX_Put(base, 8, win->ranks, 0, win);
  *codes++ = MPIX_Put_signal(base, 8, rank, 0, 4, 1, MPIX_SIGNAL_SET, win);
  *codes++ = MPIX_Wait_signal(size, 1, win);
  *codes++ = MPIX_Put(base, 8, MPI_PROC_NULL, 0, win);
  *codes++ = MPIX_Flush(rank, win);
}

extern "C" __global__ void post_samples(MPIX_Kernel_win win, int count, int* code) {
  char* base = static_cast<char*>(MPIX_Win_base(win));
  for (int index = 0; index < count; ++index) {
    const Sample sample = sample_of(index);
    if (sample.kind == Sample::put) MPIX_Put(base + sample.own_offset, sample.bytes, 0, sample.offset, win);
    if (sample.kind == Sample::get) MPIX_Get(base + sample.own_offset, sample.bytes, 0, sample.offset, win);
    if (sample.kind == Sample::set || sample.kind == Sample::add)
      MPIX_Put_signal(base, 0, 0, 0, sample.offset, sample.value,
                      sample.kind == Sample::set ? MPIX_SIGNAL_SET : MPIX_SIGNAL_ADD, win);
  }
  *code = MPIX_Flush(0, win);
}
