#pragma once

#include "include/mpi.h"

namespace verbatim::api {

/// `MPI_Wait`, for the blocking functions that are a start followed by a wait.
void wait(MPI_Request* request, MPI_Status* status);

}  // namespace verbatim::api
