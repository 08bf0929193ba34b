// How much memory the ranks of a job hold: after MPI_Init, and once all of them have talked to each other.
#include <mpi.h>

#include <cstdio>
#include <fstream>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

namespace {

int rank = 0;
int ranks = 0;

long own_kibibytes(const std::string& field) {
  std::ifstream summary("/proc/self/smaps_rollup");
  long value = -1;
  for (std::string word; summary >> word && value < 0;) {
    if (word == field) summary >> value;
  }
  return value;
}

long combined(long own, MPI_Op operation) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_LONG, operation, MPI_COMM_WORLD);
  return own;
}

/// Counts all resident pages, those of shared libraries too.
bool is_small_after_init() {
  const long most = combined(own_kibibytes("Rss:"), MPI_MAX);
  if (rank == 0) std::printf("measured: a rank of %d holds at most %ld KiB after MPI_Init\n", ranks, most);
  return most > 0 && most <= 10 << 10;
}

/// Each shared page counts once in the job.
bool is_small_after_all_pairs() {
  constexpr int count = 256;
  std::vector<int> sent(count);
  std::vector<int> received(count);
  std::vector<int> expected(count);
  bool is_right = true;
  for (int round = 0; round < 40; ++round) {
    std::vector<MPI_Request> requests(ranks);
    std::iota(sent.begin(), sent.end(), rank * 1000 + round);
    for (int step = 0; step < ranks; ++step) {
      MPI_Isend(sent.data(), count, MPI_INT, (rank + step) % ranks, 0, MPI_COMM_WORLD, &requests[step]);
    }
    for (int step = 0; step < ranks; ++step) {
      const int source = (rank + ranks - step) % ranks;
      MPI_Recv(received.data(), count, MPI_INT, source, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      std::iota(expected.begin(), expected.end(), source * 1000 + round);
      is_right &= received == expected;
    }
    MPI_Waitall(ranks, requests.data(), MPI_STATUSES_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const long each = combined(own_kibibytes("Pss_Shmem:"), MPI_SUM) / ranks;
  if (rank == 0) std::printf("measured: a rank of %d holds %ld KiB of shared memory on average\n", ranks, each);
  return is_right && each > 100 && each <= 1 << 10;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool passed = argv[1] == std::string_view("pairs") ? is_small_after_all_pairs() : is_small_after_init();
  MPI_Finalize();
  return passed ? 0 : 1;
}
