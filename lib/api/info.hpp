#pragma once

#include "lib/objects/info.hpp"

namespace verbatim::api {

/// What `MPI_INFO_ENV` holds. `argv` may be null.
objects::Hints describe_environment(int argc, char** argv);

/// Makes an info object for the program.
void give_info(objects::Hints hints, MPI_Info* info);

}  // namespace verbatim::api
