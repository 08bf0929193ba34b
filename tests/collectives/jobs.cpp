// Real jobs for jobs_test. The argument says which.
#include <malloc.h>
#include <mpi.h>
#include <sys/socket.h>

#include <cstdio>
#include <string_view>
#include <vector>

namespace {

int launcher_barriers = 0;

long heap() {
  const auto usage = mallinfo2();
  return static_cast<long>(usage.uordblks + usage.hblkhd);
}

/// Prints what rank 0 holds for each duplicate, though half the ranks have made more communicators than the others.
void duplicate(int rank) {
  std::vector<MPI_Comm> copies(201);
  if (rank % 2 == 0) MPI_Comm_dup(MPI_COMM_SELF, copies.data());
  long before = 0;
  for (MPI_Comm& copy : copies) {
    if (&copy == &copies[101]) before = heap();
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  }
  if (rank == 0) std::printf("%ld\n", (heap() - before) / 100);
}

}  // namespace

// Stands in front of the C library's, for the MPI library too.
extern "C" [[gnu::visibility("default")]] ssize_t send(int socket, const void* data, std::size_t size, int flags) {
  launcher_barriers += std::string_view(static_cast<const char*>(data), size).starts_with("cmd=barrier_in");
  return sendto(socket, data, size, flags, nullptr, 0);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const std::string_view job = argv[1];
  if (job == "exchanges" && rank == 0) std::printf("%d exchanges\n", launcher_barriers);
  if (job == "duplicate") duplicate(rank);
  if (job == "skip") {
    for (int call = 0; call < (rank == 2 ? 4 : 5); ++call) MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
}
