// Credit goes to the peers that use it. Run it on 10 ranks with an unexpected budget of 1 MiB.
#include "tests/mpi/support.hpp"

namespace verbatim::tests {

TEST_CASE("a rank may send several times its even share before any is received", "[credit]") {
  // An even share would hold 12 of them.
  constexpr int messages = 40, count = 1000;
  const Ints ints = Ints::contiguous(count);
  for (int index = 0; index < messages; ++index) {
    std::vector<int> array = ints.holding(index);
    if (rank_in() == 1) MPI_Send(Ints::start_of(array), count, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  int right = 0;
  for (int index = 0; rank_in() == 0 && index < messages; ++index) {
    std::vector<int> array = ints.empty();
    MPI_Recv(Ints::start_of(array), count, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    right += array == ints.holding(index);
  }
  REQUIRE(right == (rank_in() == 0 ? messages : 0));
}

}  // namespace verbatim::tests
