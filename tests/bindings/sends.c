/* Makes 1,000 small sends inside `counted`, for Callgrind. */
#include <mpi.h>

enum { rounds = 1000 };

void counted(const int* numbers) {
  for (int round = 0; round < rounds; ++round) MPI_Send(numbers, 2, MPI_INT, 0, 0, MPI_COMM_WORLD);
}

int main(void) {
  static int sent[2] = {1, 2}, taken[rounds][2];
  static MPI_Request requests[rounds];
  static MPI_Status statuses[rounds];
  MPI_Init(0, 0);
  for (int round = 0; round < rounds; ++round)
    MPI_Irecv(taken[round], 2, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[round]);
  counted(sent);
  MPI_Waitall(rounds, requests, statuses);
  return MPI_Finalize();
}
