// Prints the median one-way latency between ranks 0 and 1, in microseconds, for sizes from 8 B to 4 MiB.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <vector>

namespace {

constexpr int largest = 4 << 20;
constexpr int round_trips = 5;

double time_round_trips(int rank, std::vector<char>& buffer, int size) {
  const double start = MPI_Wtime();
  for (int i = 0; i < round_trips; ++i) {
    if (rank == 0) MPI_Send(buffer.data(), size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(buffer.data(), size, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(buffer.data(), size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  }
  return MPI_Wtime() - start;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::vector<char> buffer(largest, 1);
  for (int size = 8; size <= largest && rank < 2; size *= size < 512 ? 8 : 2) {
    std::vector<double> seconds(std::clamp(largest / 4 / size, 3, 41));
    for (double& sample : seconds) sample = time_round_trips(rank, buffer, size);
    std::ranges::sort(seconds);
    if (rank == 0) std::printf("%d %.3f\n", size, seconds[seconds.size() / 2] / (2 * round_trips) * 1e6);
  }
  return MPI_Finalize();
}
