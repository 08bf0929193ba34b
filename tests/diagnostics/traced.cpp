// Sends rank 1 a message by each protocol, and then a long strided one. trace_test reads the timeline of this.
#include <mpi.h>

#include <vector>

namespace {

enum class First { sender, receiver };

void pass(std::vector<char>& data, int count, MPI_Datatype type, int tag, First first, MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  const bool is_first = (rank == 0) == (first == First::sender);
  if (!is_first) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Isend(data.data(), count, type, 1, tag, comm, &request);
  if (rank == 1) MPI_Irecv(data.data(), count, type, 0, tag, comm, &request);
  if (is_first) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_name(comm, argc > 1 ? argv[1] : "");
  constexpr int words = 1 << 20;
  std::vector<char> data(std::size_t{16} * words);
  MPI_Datatype every_other_word = MPI_DATATYPE_NULL;
  MPI_Type_vector(words, 1, 2, MPI_DOUBLE, &every_other_word);
  MPI_Type_commit(&every_other_word);

  pass(data, 8, MPI_CHAR, 1, First::sender, comm);
  pass(data, 32 << 10, MPI_CHAR, 2, First::sender, comm);
  pass(data, 1 << 20, MPI_CHAR, 3, First::sender, comm);
  pass(data, 1 << 20, MPI_CHAR, 4, First::receiver, comm);
  pass(data, 1, every_other_word, 5, First::sender, comm);

  MPI_Type_free(&every_other_word);
  MPI_Comm_free(&comm);
  MPI_Finalize();
}
