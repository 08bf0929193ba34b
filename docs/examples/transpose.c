/* Transposes a matrix, of which each rank holds some rows, with one strided Alltoall and no packing by hand. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { rows = 128 };

/* `count` runs of `length` ints, `stride` ints apart. The next item of the type begins `next` ints further on. */
static MPI_Datatype strided(int count, int length, int stride, int next) {
  MPI_Datatype vector, resized;
  MPI_Type_vector(count, length, stride, MPI_INT, &vector);
  MPI_Type_create_resized(vector, 0, next * (MPI_Aint)sizeof(int), &resized);
  MPI_Type_commit(&resized);
  MPI_Type_free(&vector);
  return resized;
}

int main(int argc, char** argv) {
  int rank, ranks, wrong = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const int width = rows * ranks;
  int* matrix = malloc(sizeof(int) * rows * width);
  int* transposed = malloc(sizeof(int) * rows * width);
  for (int i = 0; i < rows * width; ++i) matrix[i] = rank * rows * width + i;

  /* Each rank is sent a square column by column, and stores it row by row. */
  MPI_Datatype column = strided(rows, 1, width, 1);
  MPI_Datatype square = strided(rows, rows, width, rows);
  MPI_Alltoall(matrix, rows, column, transposed, 1, square, MPI_COMM_WORLD);

  for (int i = 0; i < rows * width; ++i) wrong += transposed[i] != i % width * width + rank * rows + i / width;
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks transposed the matrix with %d wrong elements\n", ranks, wrong);

  MPI_Type_free(&column);
  MPI_Type_free(&square);
  free(matrix);
  free(transposed);
  MPI_Finalize();
  return wrong != 0;
}
