// Makes calls that a library could build from other calls, and prints the name of each as it makes it.
#include <mpi.h>

#include <array>
#include <cstdio>

#define CALL(function, ...) (std::puts(#function), function(__VA_ARGS__))

int main(int argc, char** argv) {
  CALL(MPI_Init, &argc, &argv);
  int rank = 0;
  CALL(MPI_Comm_rank, MPI_COMM_WORLD, &rank);
  const int other = 1 - rank;
  MPI_Comm comm = MPI_COMM_NULL;
  CALL(MPI_Comm_split, MPI_COMM_WORLD, 0, rank, &comm);
  MPI_Comm copy = MPI_COMM_NULL;
  CALL(MPI_Comm_dup, comm, &copy);

  std::array<int, 2> out{};
  std::array<int, 2> in{};
  std::array<MPI_Request, 2> requests{};
  CALL(MPI_Irecv, in.data(), 1, MPI_INT, other, 0, comm, requests.data());
  CALL(MPI_Isend, out.data(), 1, MPI_INT, other, 0, comm, &requests[1]);
  CALL(MPI_Waitall, 2, requests.data(), MPI_STATUSES_IGNORE);
  CALL(MPI_Sendrecv, out.data(), 1, MPI_INT, other, 0, in.data(), 1, MPI_INT, other, 0, comm, MPI_STATUS_IGNORE);
  CALL(MPI_Send, out.data(), 1, MPI_INT, other, 0, comm);
  CALL(MPI_Recv, in.data(), 1, MPI_INT, other, 0, comm, MPI_STATUS_IGNORE);
  CALL(MPI_Send_c, out.data(), 1, MPI_INT, other, 0, comm);
  MPI_Message message = MPI_MESSAGE_NULL;
  CALL(MPI_Mprobe, other, 0, comm, &message, MPI_STATUS_IGNORE);
  CALL(MPI_Mrecv, in.data(), 1, MPI_INT, &message, MPI_STATUS_IGNORE);

  CALL(MPI_Allreduce, out.data(), in.data(), 2, MPI_INT, MPI_SUM, comm);
  CALL(MPI_Alltoall, out.data(), 1, MPI_INT, in.data(), 1, MPI_INT, comm);
  CALL(MPI_Ibarrier, copy, requests.data());
  CALL(MPI_Wait, requests.data(), MPI_STATUS_IGNORE);
  CALL(MPI_Comm_free, &copy);
  CALL(MPI_Comm_free, &comm);
  CALL(MPI_Finalize, );
}
