// Large messages between all ranks, with each side away in turn so that the other would use the kernel copy.
// "undumpable" makes the ranks so before MPI_Init, and "forbid-later" takes the kernel copy away after one round.
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <string_view>
#include <vector>

#include "tests/jobs/kernel_copy_filter.hpp"

namespace {

constexpr int count = 800000;

bool delivers(int rank, int from, int to, int away, int value) {
  const std::vector<int> outgoing(count, value);
  // Uninitialised, so that Valgrind has something to find.
  const auto incoming = std::make_unique_for_overwrite<int[]>(count);
  MPI_Request request = MPI_REQUEST_NULL;
  for (const bool goes_now : {rank == away, rank != away}) {
    if (goes_now && rank == from) MPI_Isend(outgoing.data(), count, MPI_INT, to, 0, MPI_COMM_WORLD, &request);
    if (goes_now && rank == to) MPI_Irecv(incoming.get(), count, MPI_INT, from, 0, MPI_COMM_WORLD, &request);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (rank == away) usleep(20000);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return rank != to || std::ranges::equal(outgoing.begin(), outgoing.end(), incoming.get(), incoming.get() + count);
}

}  // namespace

int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "undumpable") prctl(PR_SET_DUMPABLE, 0);
  MPI_Init(&argc, &argv);
  int rank = 0, ranks = 0, wrong = 0, value = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int round = 0; round < 2; ++round) {
    if (round == 1 && mode == "forbid-later") wrong += !forbid_kernel_copy();
    for (int pair = 0; pair < ranks * ranks; ++pair) {
      const int from = pair / ranks, to = pair % ranks;
      if (from == to) continue;
      for (const int away : {pair % 2 == 0 ? from : to, pair % 2 == 0 ? to : from}) {
        wrong += !delivers(rank, from, to, away, ++value);
      }
    }
  }
  MPI_Finalize();
  if (wrong > 0) std::printf("rank %d got %d wrong messages\n", rank, wrong);
  return wrong > 0 ? 1 : 0;
}
