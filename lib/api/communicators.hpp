#pragma once

#include "lib/api/arguments.hpp"
#include "lib/runtime/creation.hpp"

namespace verbatim::api {

/// The handle of a communicator that was just made, or `MPI_COMM_NULL` for a rank that is not in it.
inline MPI_Comm give(const runtime::NewCommunicator& made) {
  return made ? process().handles.give(*made) : MPI_COMM_NULL;
}

}  // namespace verbatim::api
