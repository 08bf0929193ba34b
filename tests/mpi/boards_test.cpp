// Collectives through shared memory, as a program meets them. Run it with a budget of three boards.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <span>
#include <thread>

#include "tests/mpi/support.hpp"

namespace verbatim::tests {
namespace {

/// Whether a barrier still sends messages once it has been called a few times.
bool has_board(MPI_Comm comm) {
  for (int call = 0; call < 20; ++call) MPI_Barrier(comm);
  const Counters before = read_counters();
  MPI_Barrier(comm);
  return risen_since(before, "sent_").empty();
}

std::vector<double> sums_on(MPI_Comm comm, int count) {
  std::mt19937 generator(rank_in());
  std::vector<double> values(count);
  for (double& value : values)
    value = std::ldexp(static_cast<double>(generator()) - 2e9, static_cast<int>(generator() % 80));
  MPI_Allreduce(MPI_IN_PLACE, values.data(), count, MPI_DOUBLE, MPI_SUM, comm);
  return values;
}

}  // namespace

TEST_CASE("boards stay within the budget, come back when freed, and change no bit of a sum", "[boards]") {
  REQUIRE(has_board(MPI_COMM_WORLD));
  std::array<MPI_Comm, 4> copies{};
  for (MPI_Comm& copy : copies) MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  REQUIRE((has_board(copies[0]) && has_board(copies[1])));
  REQUIRE(!has_board(copies[2]));
  for (const int count : {3, 3000, 300'000}) REQUIRE((sums_on(copies[0], count) == sums_on(copies[2], count)));
  MPI_Comm_free(&copies[0]);
  REQUIRE(has_board(copies[3]));
  for (MPI_Comm& copy : std::span(copies).subspan(1)) MPI_Comm_free(&copy);
}

TEST_CASE("persistent collectives may start in different orders, beside many non-blocking ones", "[boards]") {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  std::array<int, 102> values{};
  std::array<MPI_Request, values.size()> requests{};
  for (const int index : {0, 1})
    MPI_Allreduce_init(MPI_IN_PLACE, &values[index], 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[index]);
  for (int round = 0; round < 8; ++round) {
    for (int index = 0; index < std::ssize(values); ++index) values[index] = index + round;
    MPI_Start(&requests[rank_in() % 2]);
    for (int index = 2; index < std::ssize(values); ++index)
      MPI_Iallreduce(MPI_IN_PLACE, &values[index], 1, MPI_INT, MPI_SUM, comm, &requests[index]);
    MPI_Start(&requests[1 - rank_in() % 2]);
    for (int index = values.size() - 1; index >= 0; --index) {
      MPI_Wait(&requests[index], MPI_STATUS_IGNORE);
      REQUIRE(values[index] == (index + round) * size_of());
    }
  }
  for (const int index : {0, 1}) MPI_Request_free(&requests[index]);
  MPI_Comm_free(&comm);
}

TEST_CASE("a collective on a board advances while a rank is outside MPI", "[boards]") {
  std::vector<int> values(500'000, 1);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT, MPI_SUM, MPI_COMM_WORLD,
                 &request);
#ifndef VERBATIM_SANITIZED  // The look is a race.
  while (rank_in() == 0 && *static_cast<volatile int*>(&values.back()) != size_of())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
#else
  if (rank_in() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(200));
#endif
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  REQUIRE(std::ranges::count(values, size_of()) == std::ssize(values));
}

TEST_CASE("on a board, a broadcast that is too long is an error, and one that is too short is not", "[boards]") {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm fresh = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &fresh);
  std::vector<int> roomy(500'000, rank_in());
  MPI_Bcast(roomy.data(), rank_in() == 0 ? 3 : 500'000, MPI_INT, 0, fresh);
  REQUIRE(roomy[2] == 0);
  MPI_Comm_free(&fresh);
  REQUIRE(has_board(MPI_COMM_WORLD));
  for (const auto& [sent, room] : {std::pair{2, 50'000}, {50'000, 2}, {2, 0}, {7, 7}}) {
    std::vector<int> values(50'001, rank_in());
    const int error = MPI_Bcast(values.data(), rank_in() == 0 ? sent : room, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank_in() == 0) continue;
    REQUIRE(class_of(error) == (sent > room ? MPI_ERR_TRUNCATE : MPI_SUCCESS));
    REQUIRE(std::ranges::count(values, 0) == std::min(sent, room));
  }
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

}  // namespace verbatim::tests
