// A program for the tests of start-up. Without an argument it tells where it is in its job.
#include <fcntl.h>
#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

void close_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(stream);
}

bool streams_are_closed() {
  return fcntl(STDIN_FILENO, F_GETFD) < 0 && fcntl(STDOUT_FILENO, F_GETFD) < 0 && fcntl(STDERR_FILENO, F_GETFD) < 0;
}

bool all_ranks_talk(int rank, int size) {
  const std::vector<int> sent(size, rank);
  std::vector<int> received(size);
  MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, MPI_COMM_WORLD);
  for (int peer = 0; peer < size; ++peer) {
    if (received[peer] != peer) return false;
  }
  return true;
}

std::string app_number() {
  int* number = nullptr;
  int is_set = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, static_cast<void*>(&number), &is_set);
  return is_set != 0 ? std::to_string(*number) : "unknown";
}

}  // namespace

int main(int argc, char** argv) {
  const std::string action = argc > 1 ? argv[1] : "";
  if (action == "close-before-init") close_streams();
  MPI_Init(&argc, &argv);
  if (action == "close-after-init") close_streams();
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  bool passed = all_ranks_talk(rank, size);
  if (action.starts_with("close")) passed &= streams_are_closed();
  if (action == "start-child") passed &= std::system(argv[2]) == 0;
  if (action.empty()) std::printf("%d of %d, app %s\n", rank, size, app_number().c_str());
  MPI_Finalize();
  return passed ? 0 : 3;
}
