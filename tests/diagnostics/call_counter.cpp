// A profiling library: it prints the name of each call that it sees, on standard error, and passes the call on.
#include <mpi.h>

#include <cstdio>

#include "lib/api/entry.hpp"

#define SEE(name, arity)                                                                       \
  extern "C" [[gnu::visibility("default")]] int MPI_##name(VERBATIM_PARAMETERS(name, arity)) { \
    std::fputs("MPI_" #name "\n", stderr);                                                     \
    return PMPI_##name(VERBATIM_ARGUMENTS(arity));                                             \
  }

SEE(Init, 2)
SEE(Finalize, 0)
SEE(Comm_rank, 2)
SEE(Comm_split, 4)
SEE(Comm_dup, 2)
SEE(Comm_free, 1)
SEE(Send, 6)
SEE(Send_c, 6)
SEE(Isend, 7)
SEE(Recv, 7)
SEE(Irecv, 7)
SEE(Sendrecv, 12)
SEE(Mprobe, 5)
SEE(Mrecv, 5)
SEE(Wait, 2)
SEE(Waitall, 3)
SEE(Allreduce, 6)
SEE(Alltoall, 7)
SEE(Ibarrier, 2)
