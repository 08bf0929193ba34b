// How much memory the ranks of a job hold: after MPI_Init, and as more pairs of them talk.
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

/// What all ranks hold besides their files, with each shared page counted once.
long kibibytes_of_job() {
  MPI_Barrier(MPI_COMM_WORLD);
  return combined(own_kibibytes("Pss_Anon:") + own_kibibytes("Pss_Shmem:"), MPI_SUM);
}

bool grows_with_the_pairs() {
  constexpr int count = 256;
  std::vector<int> sent(static_cast<std::size_t>(ranks) * count);
  std::vector<int> received(sent.size());
  std::iota(sent.begin(), sent.end(), rank * ranks * count);

  // The first measurement itself connects the pairs that a barrier and a reduction need.
  kibibytes_of_job();
  const long quiet = kibibytes_of_job();
  const int talkers = ranks / 4;
  if (rank < talkers) {
    for (int step = 1; step < talkers; ++step) {
      MPI_Sendrecv(sent.data(), count, MPI_INT, (rank + step) % talkers, 0, received.data(), count, MPI_INT,
                   (rank + talkers - step) % talkers, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
  const long some = kibibytes_of_job() - quiet;
  MPI_Alltoall(sent.data(), count, MPI_INT, received.data(), count, MPI_INT, MPI_COMM_WORLD);
  const long all = kibibytes_of_job() - quiet;

  const long some_pairs = talkers * (talkers - 1L);
  const long all_pairs = ranks * (ranks - 1L);
  if (rank == 0) {
    std::printf("measured: %d quiet ranks hold %ld KiB; %ld ordered pairs add %ld KiB, and %ld add %ld KiB\n", ranks,
                quiet, some_pairs, some, all_pairs, all);
  }
  bool is_right = true;
  for (int index = 0; index < ranks * count; ++index) {
    is_right &= received[index] == (index / count * ranks + rank) * count + index % count;
  }
  // A page for each possible pair, made at start-up, would show as no growth.
  const auto is_in_proportion = [](long growth, long pairs) { return growth >= 2 * pairs && growth <= 24 * pairs; };
  return is_right && is_in_proportion(some, some_pairs) && is_in_proportion(all, all_pairs);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool passed = argv[1] == std::string_view("pairs") ? grows_with_the_pairs() : is_small_after_init();
  MPI_Finalize();
  return passed ? 0 : 1;
}
