/* Rank 0 makes small sends to rank 1, 50 in each call of `counted`, for Callgrind. */
#include <mpi.h>

void counted(const int* numbers) {
  for (int round = 0; round < 50; ++round) MPI_Send(numbers, 2, MPI_INT, 1, 0, MPI_COMM_WORLD);
}

int main(void) {
  int rank = 0, numbers[2] = {1, 2};
  MPI_Init(0, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int call = 0; call < 60; ++call) {
    if (rank == 0) counted(numbers);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int round = 0; rank == 1 && round < 50; ++round)
      MPI_Recv(numbers, 2, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}
