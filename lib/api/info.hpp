#pragma once

#include "lib/objects/info.hpp"

namespace verbatim::api {

/// The value of "mpi_memory_alloc_kinds". Without a request, it answers that of the setting.
std::string memory_kinds(const std::string* requested = nullptr);

/// What `MPI_INFO_ENV` holds. `argv` may be null.
objects::Hints describe_environment(int argc, char** argv);

/// The value of "mpi_minimum_memory_alignment", or 1.
std::size_t minimum_alignment(const objects::Hints& hints);

/// Makes an info object for the program.
void give_info(objects::Hints hints, MPI_Info* info);

}  // namespace verbatim::api
