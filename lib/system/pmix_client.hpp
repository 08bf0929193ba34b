#pragma once

#include <memory>

#include "lib/system/launcher.hpp"

namespace verbatim::system {

/// Greets a launcher that speaks PMIx, such as Open MPI's mpirun or `srun --mpi=pmix`.
std::unique_ptr<Launcher> connect_pmix();

}  // namespace verbatim::system
