// What messages cost in memory and in system calls.
#include <sched.h>
#include <sys/resource.h>

#include <cstdint>
#include <numeric>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

std::size_t peak_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_maxrss) << 10;
}

}  // namespace

// Runs with a budget of 1 MiB for unexpected messages.
TEST_CASE("a flood of small sends leaves the slow receiver's memory bounded", "[flood]") {
  constexpr int messages = 8000, count = 500;
  std::vector<int> data(count);
  const std::size_t before = peak_memory();
  if (rank_in() != 0) {
    for (int message = 0; message < messages; ++message) {
      data.back() = message;
      MPI_Send(data.data(), count, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    return;
  }
  // While rank 0 serves one sender, it takes in all that the others can send.
  int wrong = 0;
  for (int sender = 1; sender < size_of(); ++sender) {
    for (int message = 0; message < messages; ++message) {
      MPI_Recv(data.data(), count, MPI_INT, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      wrong += data.back() != message;
    }
  }
  REQUIRE(wrong == 0);
  REQUIRE(peak_memory() - before < 6 << 20);
}

TEST_CASE("ranks that spread themselves over too few cores stay unbound", "[crowded]") {
  cpu_set_t before, after, lowest{};
  sched_getaffinity(0, sizeof before, &before);
  for (int cpu = 0; CPU_COUNT(&lowest) == 0; ++cpu) {
    if (CPU_ISSET(cpu, &before)) CPU_SET(cpu, &lowest);
  }
  // All begin on one core, so that some have to move.
  sched_setaffinity(0, sizeof lowest, &lowest);
  sched_setaffinity(0, sizeof before, &before);
  for (int round = 0; round < 1000; ++round) MPI_Barrier(MPI_COMM_WORLD);
  sched_getaffinity(0, sizeof after, &after);
  REQUIRE(CPU_EQUAL(&before, &after));
}

TEST_CASE("thousands of distinct large buffers all get through", "[buffers]") {
  constexpr int count = 40000, buffers = 2000;
  constexpr std::size_t spacing = 3 * 4096;
  std::vector<int> arena(buffers * spacing + count);
  const int other = 1 - rank_in();
  int wrong = 0;
  for (int index = 0; index < buffers; ++index) {
    int* buffer = arena.data() + index * spacing;
    if (rank_in() == index % 2) {
      buffer[0] = buffer[count - 1] = index + 1;
      MPI_Send(buffer, count, MPI_INT, other, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(buffer, count, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      wrong += buffer[0] != index + 1 || buffer[count - 1] != index + 1;
    }
  }
  REQUIRE(wrong == 0);
}

TEST_CASE("a strided message of more than 4 GiB arrives whole, with little extra memory", "[huge]") {
  // Small blocks are packed, and large ones may be moved in place.
  for (const std::size_t block : {std::size_t{15}, std::size_t{4095}}) {
    const std::size_t blocks = (std::size_t{4200} << 20) / 8 / block;
    std::vector<std::uint64_t> array(blocks * (block + 1));
    if (rank_in() == 0) std::iota(array.begin(), array.end(), 1);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector_c(static_cast<MPI_Count>(blocks), static_cast<MPI_Count>(block), static_cast<MPI_Count>(block + 1),
                      MPI_UINT64_T, &type);
    MPI_Type_commit(&type);
    const std::size_t before = peak_memory();
    if (rank_in() == 0) MPI_Send(array.data(), 1, type, 1, 0, MPI_COMM_WORLD);
    if (rank_in() == 1) MPI_Recv(array.data(), 1, type, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    REQUIRE(peak_memory() - before < 16 << 20);
    std::size_t wrong = 0;
    for (std::size_t at = 0; rank_in() == 1 && at < array.size(); ++at)
      wrong += array[at] != ((at & block) == block ? 0 : at + 1);
    REQUIRE(wrong == 0);
    MPI_Type_free(&type);
  }
}

TEST_CASE("a broadcast of 2^29 + 1 ints", "[huge-broadcast]") {
  std::vector<int> array((1 << 29) + 1);
  if (rank_in() == 0) std::iota(array.begin(), array.end(), 0);
  MPI_Bcast(array.data(), static_cast<int>(array.size()), MPI_INT, 0, MPI_COMM_WORLD);
  std::size_t wrong = 0;
  for (int at = 0; at < std::ssize(array); ++at) wrong += array[at] != at;
  REQUIRE(wrong == 0);
}

}  // namespace verbatim::tests
