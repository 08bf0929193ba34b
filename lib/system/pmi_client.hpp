#pragma once

#include <memory>

#include "lib/system/descriptor.hpp"
#include "lib/system/launcher.hpp"

namespace verbatim::system {

/// Greets a launcher that speaks PMI-1 on this socket, such as our mpiexec or Hydra.
std::unique_ptr<Launcher> connect_pmi(Descriptor socket, int rank, int size);

}  // namespace verbatim::system
