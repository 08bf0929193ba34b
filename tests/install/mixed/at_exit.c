/* Fails the program unless C sees the library that Fortran has finalised. */
#include <mpi.h>
#include <unistd.h>

__attribute__((destructor)) static void check_at_exit(void) {
  int is_finalized = 0;
  MPI_Finalized(&is_finalized);
  if (!is_finalized) _exit(3);
}
