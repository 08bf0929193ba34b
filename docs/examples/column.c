/* Sends one column of a matrix from rank 0 to rank 1, without packing it by hand. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  int matrix[4][4] = {{0, 1, 2, 3}, {4, 5, 6, 7}, {8, 9, 10, 11}, {12, 13, 14, 15}};
  int received[4];
  int rank;
  MPI_Datatype column;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Type_vector(4, 1, 4, MPI_INT, &column);
  MPI_Type_commit(&column);

  if (rank == 0) MPI_Send(&matrix[0][1], 1, column, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) {
    MPI_Recv(received, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    printf("rank 1 received the column %d %d %d %d\n", received[0], received[1], received[2], received[3]);
  }

  MPI_Type_free(&column);
  MPI_Finalize();
  return 0;
}
