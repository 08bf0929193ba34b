// Heat spreads round a ring that is cut into one rod for each rank. One kernel takes all the steps, and exchanges the
// ends of its rod with its neighbours' kernels. halo.cu starts it.
#include <mpix_device.cuh>

const int cells = 256;

// A rank's part of the window. Each step reads one row, with a halo at each end, and writes the other.
struct Rod {
  unsigned long long steps_of_left, steps_of_right;
  double heat[2][cells + 2];
};

extern "C" __global__ void diffuse(MPIX_Kernel_win win, int left, int right, int steps) {
  Rod* rod = (Rod*)MPIX_Win_base(win);
  for (int step = 0; step < steps; ++step) {
    const double* now = rod->heat[step % 2];
    double* next = rod->heat[1 - step % 2];
    const size_t first_halo = (const char*)now - (const char*)rod,
                 last_halo = first_halo + (cells + 1) * sizeof(double);

    MPIX_Put_signal_block(&now[1], sizeof(double), left, last_halo, offsetof(Rod, steps_of_right), step + 1,
                          MPIX_SIGNAL_SET, win);
    MPIX_Put_signal_block(&now[cells], sizeof(double), right, first_halo, offsetof(Rod, steps_of_left), step + 1,
                          MPIX_SIGNAL_SET, win);
    MPIX_Wait_signal_block(offsetof(Rod, steps_of_left), step + 1, win);
    MPIX_Wait_signal_block(offsetof(Rod, steps_of_right), step + 1, win);

    for (unsigned cell = 1 + threadIdx.x; cell <= cells; cell += blockDim.x)
      next[cell] = (now[cell - 1] + 2 * now[cell] + now[cell + 1]) / 4;
    // The next step writes the row that these puts read.
    MPIX_Flush_block(left, win);
    MPIX_Flush_block(right, win);
  }
}
