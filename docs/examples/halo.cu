// Runs the persistent kernel of halo_kernel.cuh, on a window in the GPU's memory.
#include <mpi.h>
#include <stdio.h>

#include "halo_kernel.cuh"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank, ranks, gpus;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (cudaGetDeviceCount(&gpus) != cudaSuccess) {
    fprintf(stderr, "this host has no GPU\n");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  cudaSetDevice(rank % gpus);

  Rod rod = {}, *on_gpu;
  if (rank == 0) rod.heat[0][1] = 1000;
  cudaMalloc(&on_gpu, sizeof rod);
  cudaMemcpy(on_gpu, &rod, sizeof rod, cudaMemcpyHostToDevice);

  MPI_Win win;
  MPIX_Kernel_win kernel_win;
  MPI_Win_create(on_gpu, sizeof rod, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  MPIX_Kernel_win_create(win, MPI_INFO_NULL, &kernel_win);
  diffuse<<<1, 128>>>(kernel_win, (rank + ranks - 1) % ranks, (rank + 1) % ranks, 100);
  cudaDeviceSynchronize();
  MPIX_Kernel_win_free(win, &kernel_win);
  MPI_Win_free(&win);

  // Any MPI call takes the GPU's memory as it is.
  double heat[cells], total = 0;
  MPI_Reduce(&on_gpu->heat[0][1], heat, cells, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  for (int cell = 0; rank == 0 && cell < cells; ++cell) total += heat[cell];
  if (rank == 0)
    printf("%d ranks hold %.3f units of heat, and %.3f at the start of their rods\n", ranks, total, heat[0]);
  cudaFree(on_gpu);
  MPI_Finalize();
  return 0;
}
