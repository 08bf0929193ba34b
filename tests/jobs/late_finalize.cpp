// A launcher may end a job whose barrier lasts minutes. So no rank asks for one until all are in MPI_Finalize.
#include <mpi.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <string_view>

namespace {
double first_barrier = 0;
}

// Stands in front of the C library's, for the MPI library too.
extern "C" [[gnu::visibility("default")]] ssize_t send(int socket, const void* data, std::size_t size, int flags) {
  const bool is_barrier = std::string_view(static_cast<const char*>(data), size).starts_with("cmd=barrier_in");
  if (is_barrier && first_barrier == 0) first_barrier = MPI_Wtime();
  return sendto(socket, data, size, flags, nullptr, 0);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double last_arrival = MPI_Wtime() + 0.5;
  MPI_Bcast(&last_arrival, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  while (rank == 3 && MPI_Wtime() < last_arrival) usleep(10000);
  first_barrier = 0;
  MPI_Finalize();
  if (first_barrier >= last_arrival) return 0;
  std::printf("rank %d asked the launcher for a barrier %.2f s early\n", rank, last_arrival - first_barrier);
  return 1;
}
