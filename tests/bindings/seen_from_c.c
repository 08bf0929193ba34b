/* The half of integers_test.F90 that is in C. */
#include <mpi.h>

/* Returns how many things are wrong. */
int check_in_c(MPI_Fint handle, int wide_key, int narrow_key, MPI_Fint* integers, const MPI_Fint* ignored) {
  MPI_Comm comm = MPI_Comm_f2c(handle);
  MPI_Aint* wide = 0;
  int* narrow = 0;
  int flag = 0, count = 0;
  MPI_Status status;
  MPI_Comm_get_attr(comm, wide_key, (void*)&wide, &flag);
  MPI_Comm_get_attr(comm, narrow_key, (void*)&narrow, &flag);
  MPI_Status_f2c(integers, &status);
  MPI_Get_count(&status, MPI_INT, &count);
  const int wrong = (*wide != ((MPI_Aint)1 << 40) + 2) + (*narrow != -7) + (status.MPI_TAG != 6) + (count != 1) +
                    (MPI_Comm_c2f(comm) != handle) + (ignored != MPI_F_STATUS_IGNORE);
  MPI_Comm_set_attr(comm, wide_key, (void*)17);
  return wrong;
}
