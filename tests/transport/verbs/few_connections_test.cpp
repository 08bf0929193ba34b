// MPI programs for ranks that may have fewer connections than they have peers.
//
//   verbs_few_connections_test alltoall
//   verbs_few_connections_test computing FILE     on four ranks with two connections each; FILE must not exist
#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

bool is_alltoall_right(int rank, int ranks) {
  constexpr int block = (64 << 10) / sizeof(int);
  const auto item = [&](int from, int to, int index) { return (from * ranks + to) * block + index; };
  std::vector<int> outgoing(static_cast<std::size_t>(block) * ranks);
  std::vector<int> incoming(outgoing.size(), -1);
  for (int i = 0; i < block * ranks; ++i) outgoing[i] = item(rank, i / block, i % block);
  MPI_Alltoall(outgoing.data(), block, MPI_INT, incoming.data(), block, MPI_INT, MPI_COMM_WORLD);
  for (int i = 0; i < block * ranks; ++i) {
    if (incoming[i] != item(i / block, rank, i % block)) return false;
  }
  return true;
}

/// Waits outside MPI until the file exists, or until it does not. Gives up after 30 s.
bool await_file(const std::string& file, bool exists) {
  for (int look = 0; look < 3000 && std::filesystem::exists(file) != exists; ++look) ::usleep(10'000);
  return std::filesystem::exists(file) == exists;
}

/// Ranks 1 and 2 take both of rank 0's connections. Rank 3 must then reach rank 0 while the three are outside MPI.
bool reaches_computing_rank(int rank, const std::string& file) {
  int word = rank;
  bool is_right = true;
  if (rank == 0) {
    MPI_Request request{};
    MPI_Irecv(&word, 1, MPI_INT, 3, 0, MPI_COMM_WORLD, &request);
    for (const int peer : {1, 2}) MPI_Recv(nullptr, 0, MPI_INT, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    std::ofstream(file).close();
    is_right = await_file(file, false);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return is_right && word == 3;
  }
  if (rank != 3) {
    MPI_Ssend(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    return await_file(file, true) && await_file(file, false);
  }
  is_right = await_file(file, true);
  // The others must see the file, and their background threads must have gone to sleep.
  ::usleep(500'000);
  MPI_Ssend(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  return std::filesystem::remove(file) && is_right;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool is_right = argc == 3 ? reaches_computing_rank(rank, argv[2]) : is_alltoall_right(rank, ranks);
  if (!is_right) std::fprintf(stderr, "rank %d failed\n", rank);
  MPI_Finalize();
  return is_right ? 0 : 1;
}
