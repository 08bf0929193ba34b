#pragma once

#include "tests/mpi/support.hpp"

namespace verbatim::tests {

/// Runs a collective in its blocking, non-blocking or persistent form, taking the three in turn.
inline void run_in_some_form(auto blocking, auto nonblocking, auto persistent, auto... arguments) {
  // All ranks call this in the same order, and the forms must not be mixed in one call.
  static int calls = 0;
  const int form = ++calls % 3;
  MPI_Request request = MPI_REQUEST_NULL;
  if (form == 0) blocking(arguments...);
  if (form == 1) nonblocking(arguments..., &request);
  if (form == 2) {
    persistent(arguments..., MPI_INFO_NULL, &request);
    MPI_Start(&request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (form == 2) MPI_Request_free(&request);
}

}  // namespace verbatim::tests

#define RUN_COLLECTIVE(Name, name, ...) run_in_some_form(MPI_##Name, MPI_I##name, MPI_##Name##_init, __VA_ARGS__)
