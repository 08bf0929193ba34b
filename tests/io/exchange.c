/* Writes or checks a file of interleaved numbers, with whichever library it is built for.
 * Usage: exchange write|check REPRESENTATION FILE */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { count = 3000, block = 3 };

static int writes, rank, ranks;
static const char* representation;

/* Each type has a part of the file, in which the ranks take turns. Returns whether `data` is what the file holds. */
static int move(MPI_File file, int part, MPI_Datatype type, const void* data, int size) {
  static char back[count * sizeof(double)];
  MPI_Datatype turns;
  MPI_Type_vector(count / block, block, block * ranks, type, &turns);
  MPI_Type_commit(&turns);
  const MPI_Offset start = (MPI_Offset)sizeof back * ranks * part + (MPI_Offset)size * block * rank;
  MPI_File_set_view(file, start, type, turns, representation, MPI_INFO_NULL);
  MPI_Type_free(&turns);
  if (writes) return MPI_File_write_all(file, data, count, type, MPI_STATUS_IGNORE) == MPI_SUCCESS;
  MPI_File_read_all(file, back, count, type, MPI_STATUS_IGNORE);
  return memcmp(back, data, (size_t)size * count) == 0;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  writes = strcmp(argv[1], "write") == 0;
  representation = argv[2];
  static short shorts[count];
  static int ints[count];
  static double doubles[count];
  for (int at = 0; at < count; ++at) {
    shorts[at] = (short)(at - rank);
    ints[at] = at * 70001 - rank;
    doubles[at] = at / 7.0 - rank;
  }
  MPI_File file;
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, argv[3], writes ? MPI_MODE_CREATE | MPI_MODE_RDWR : MPI_MODE_RDONLY, MPI_INFO_NULL,
                &file);
  int is_right = move(file, 0, MPI_SHORT, shorts, sizeof(short));
  is_right &= move(file, 1, MPI_INT, ints, sizeof(int));
  is_right &= move(file, 2, MPI_DOUBLE, doubles, sizeof(double));
  MPI_File_close(&file);
  if (!is_right) fprintf(stderr, "rank %d found other numbers\n", rank);
  MPI_Finalize();
  return !is_right;
}
