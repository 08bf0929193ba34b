// Stands in for a training job: it waits as if for a GPU, and then sums its gradients.
// Usage: aggregation_job STEPS KIBIBYTES MILLISECONDS. It prints the seconds that the steps took.
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("Usage: aggregation_job STEPS KIBIBYTES MILLISECONDS\n", stderr);
    return 2;
  }
  const int steps = std::stoi(argv[1]), count = std::stoi(argv[2]) * 256;
  const std::chrono::milliseconds computing(std::stoi(argv[3]));
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<int> gradients(count, 1), sums(count);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int step = 0; step < steps; ++step) {
    std::this_thread::sleep_for(computing);
    MPI_Allreduce(gradients.data(), sums.data(), count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) std::printf("%.3f\n", MPI_Wtime() - start);
  MPI_Finalize();
  return std::ranges::count(sums, ranks) == count ? 0 : 1;
}
