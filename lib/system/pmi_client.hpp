#pragma once

#include <memory>

#include "lib/system/descriptor.hpp"
#include "lib/system/launcher.hpp"
#include "lib/system/pmi_wire.hpp"

namespace verbatim::system {

/// A rank's socket to a launcher that speaks PMI-1, such as our mpiexec or Hydra, and what it knows before greeting.
struct PmiConnection {
  PmiChannel channel;
  int rank;
  int size;
  pid_t launcher;
};

/// Our mpiexec sets it to the abstract name on which it listens.
inline constexpr const char* socket_variable = "MPIEXEC_SOCKET";

/// For a socket that the launcher has made.
PmiConnection pmi_connection_over(Descriptor socket, int rank, int size);

/// Greets the launcher.
std::unique_ptr<Launcher> connect_pmi(PmiConnection connection);

}  // namespace verbatim::system
