// The benchmarks' kernels. A window begins with a word for signals, and has its data from `data_at`.
#include <mpix_device.cuh>

const size_t data_at = 64;

/// Sends the first `bytes` of the data to rank 1, and waits for them to come back after those.
extern "C" __global__ void ping_pong(MPIX_Kernel_win win, size_t bytes, unsigned long long first, int rounds) {
  const char* data = static_cast<char*>(MPIX_Win_base(win)) + data_at;
  for (unsigned long long round = first; round < first + rounds; ++round) {
    MPIX_Put_signal_block(data, bytes, 1, data_at, 0, round, MPIX_SIGNAL_SET, win);
    MPIX_Wait_signal_block(0, round, win);
  }
  MPIX_Flush_block(1, win);
}

/// Each block puts its own slice of the data, again and again.
extern "C" __global__ void put_slices(MPIX_Kernel_win win, size_t bytes, int rounds) {
  const size_t slice = data_at + blockIdx.x * bytes;
  for (int round = 0; round < rounds; ++round)
    MPIX_Put_block(static_cast<char*>(MPIX_Win_base(win)) + slice, bytes, 1, slice, win);
  MPIX_Flush_block(1, win);
}

/// What a programmer would write to pack every other pair of doubles.
extern "C" __global__ void pack_columns(const double* spread, double* packed, unsigned count) {
  const unsigned at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at < count) packed[at] = spread[at / 2 * 4 + at % 2];
}
