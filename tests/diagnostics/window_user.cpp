// A library that imports an unsupported function, for info_test.
#include <mpi.h>

[[gnu::visibility("default")]] int fence() { return PMPI_Win_fence(0, MPI_WIN_NULL); }
