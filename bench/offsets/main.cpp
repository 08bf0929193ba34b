// Looks for cliffs. It times each operation with its receive buffer at many offsets from its send buffer within a page,
// and prints the slowest offset over the median one. Run it on two ranks or more.
#include <algorithm>
#include <array>
#include <cstdio>
#include <functional>
#include <numeric>

#include "bench/mpi/benchmark.hpp"

namespace {

using namespace verbatim::bench;

struct Operation {
  const char* name;
  /// Returns this rank's seconds.
  std::function<double(const char* sent, char* received, int size)> run;
};

constexpr std::array offsets{0, 1, 8, 16, 24, 32, 48, 64, 128, 256, 1024, 2048, 4096 - 64, 4096 - 16, 4096 - 8};

/// The least of several rounds, so that only a repeatable step shows.
void sweep(const Operation& operation, int size, const Job& job) {
  Array<char> sent(static_cast<std::size_t>(size) * job.ranks + 4096), received(sent.size());
  std::array<double, offsets.size()> least{};
  least.fill(1e9);
  for (int round = 0; round < 9; ++round) {
    for (std::size_t index = 0; index < offsets.size(); ++index) {
      double seconds = 0;
      const int calls = std::clamp((1 << 20) / size, 2, 20);
      for (int call = 0; call < calls; ++call)
        seconds += operation.run(sent.data(), received.data() + offsets[index], size) / calls;
      MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
      least[index] = std::min(least[index], seconds);
    }
  }
  const int worst = offsets[std::ranges::max_element(least) - least.begin()];
  std::ranges::sort(least);
  const double median = least[least.size() / 2];
  if (job.rank == 0)
    std::printf("%-18s %8d %10.2f %8.2f %6d\n", operation.name, size, median * 1e6, least.back() / median, worst);
}

/// One side of a message from rank 0 to rank 1 goes away for so long that the other has to move it alone.
double beside_busy_rank(const Job& job, int busy, const char* sent, char* received, int size) {
  MPI_Request request = MPI_REQUEST_NULL;
  const auto start = [&] {
    if (job.rank == 0) MPI_Isend(sent, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    if (job.rank == 1) MPI_Irecv(received, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
  };
  if (job.rank == busy) start();
  MPI_Barrier(MPI_COMM_WORLD);
  if (job.rank == busy) compute_for(std::chrono::microseconds(20 + size / 1000));
  const double seconds = seconds_for_each(1, [&] {
    if (job.rank != busy) start();
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  });
  return job.rank == busy ? 0 : seconds;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Job job;
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Comm_rank(world, &job.rank);
  MPI_Comm_size(world, &job.ranks);
  if (job.ranks < 2) {
    std::fputs("offset_bench needs two ranks; start it with mpiexec -n 2\n", stderr);
    MPI_Finalize();
    return 2;
  }
  const auto timed = [](auto call) {
    return [call](const char* sent, char* received, int size) {
      return seconds_for_each(1, [&] { call(sent, received, size); });
    };
  };
  const std::array<Operation, 6> operations{{
      {"sendrecv", timed([&](const char* sent, char* received, int size) {
         MPI_Sendrecv(sent, size, MPI_BYTE, (job.rank + 1) % job.ranks, 0, received, size, MPI_BYTE, MPI_ANY_SOURCE, 0,
                      world, MPI_STATUS_IGNORE);
       })},
      {"alltoall", timed([&](const char* sent, char* received, int size) {
         MPI_Alltoall(sent, size, MPI_BYTE, received, size, MPI_BYTE, world);
       })},
      {"allgather", timed([&](const char* sent, char* received, int size) {
         MPI_Allgather(sent, size, MPI_BYTE, received, size, MPI_BYTE, world);
       })},
      {"allreduce", timed([&](const char* sent, char* received, int size) {
         MPI_Allreduce(sent, received, size, MPI_INT8_T, MPI_SUM, world);
       })},
      {"receive-from-busy",
       [&](const char* sent, char* received, int size) { return beside_busy_rank(job, 0, sent, received, size); }},
      {"send-to-busy",
       [&](const char* sent, char* received, int size) { return beside_busy_rank(job, 1, sent, received, size); }},
  }};
  if (job.rank == 0) std::printf("%-18s %8s %10s %8s %6s\n", "operation", "bytes", "median us", "slowest", "at");
  for (const Operation& operation : operations) {
    for (int size = 1 << 10; size <= 4 << 20; size *= 4) sweep(operation, size, job);
  }
  MPI_Finalize();
}
