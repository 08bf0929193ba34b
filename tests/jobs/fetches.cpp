// What a rank fetches from the launcher in MPI_Init does not grow with the job. Run it with many ranks, under PMI-1.
#include <mpi.h>
#include <sys/socket.h>

#include <cstdio>
#include <string_view>

namespace {
int fetches = 0;
}

// Stands in front of the C library's, for the MPI library too.
extern "C" [[gnu::visibility("default")]] ssize_t send(int socket, const void* data, std::size_t size, int flags) {
  fetches += std::string_view(static_cast<const char*>(data), size).starts_with("cmd=get ");
  return sendto(socket, data, size, flags, nullptr, 0);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int at_start = fetches;
  MPI_Finalize();
  if (at_start > 0 && at_start <= 6) return 0;
  std::printf("a rank fetched %d values in MPI_Init\n", at_start);
  return 1;
}
