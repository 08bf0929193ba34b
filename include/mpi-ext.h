/* Programs written for Open MPI look here to learn whether buffers may be in CUDA's memory. */
#ifndef VERBATIM_MPI_EXT_H
#define VERBATIM_MPI_EXT_H

#include "mpi.h"

#define MPIX_CUDA_AWARE_SUPPORT 1

#endif
