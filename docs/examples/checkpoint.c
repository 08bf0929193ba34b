/* Saves a matrix whose columns are spread over the ranks, as one file in the order of its rows. The file does not
 * depend on the number of ranks, so a job of any size can restart from it. Usage: checkpoint save|restore FILE */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { rows = 100, columns = 120 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc != 3) {
    fprintf(stderr, "Usage: checkpoint save|restore FILE\n");
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  const int saves = strcmp(argv[1], "save") == 0;
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int first = columns * rank / ranks, width = columns * (rank + 1) / ranks - first;
  static double own[rows * columns];
  for (int at = 0; saves && at < rows * width; ++at) own[at] = first + at % width;

  MPI_Datatype part;
  MPI_Type_create_subarray(2, (int[]){rows, columns}, (int[]){rows, width}, (int[]){0, first}, MPI_ORDER_C, MPI_DOUBLE,
                           &part);
  MPI_Type_commit(&part);

  /* Errors on files return by default, and are easily missed. */
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, argv[2], saves ? MPI_MODE_CREATE | MPI_MODE_WRONLY : MPI_MODE_RDONLY, MPI_INFO_NULL,
                &file);
  MPI_File_set_view(file, 0, MPI_DOUBLE, part, "native", MPI_INFO_NULL);
  if (saves) {
    MPI_File_write_all(file, own, rows * width, MPI_DOUBLE, MPI_STATUS_IGNORE);
  } else {
    MPI_File_read_all(file, own, rows * width, MPI_DOUBLE, MPI_STATUS_IGNORE);
  }
  MPI_File_close(&file);

  double sum = 0;
  for (int at = 0; at < rows * width; ++at) sum += own[at];
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks %s a matrix whose sum is %.0f\n", ranks, saves ? "saved" : "restored", sum);
  MPI_Type_free(&part);
  MPI_Finalize();
  return 0;
}
