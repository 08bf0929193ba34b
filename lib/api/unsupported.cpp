// The functions of the ABI that Verbatim does not have.
#include <set>

#include "lib/api/bindings.hpp"
#include "lib/api/entry.hpp"
#include "lib/system/errors.hpp"

namespace verbatim::api {

int verbatim_refuse(const char* function, MPI_Comm comm) {
  return enter<When::any_time>(function, comm, [&] {
    // Where errors return, a program that ignores them would otherwise lose its output in silence.
    static auto& warned_of = *new std::set<std::string>;
    if (warned_of.insert(function).second) system::warn(objects::text_of(function, " is not supported"));
    fail(MPI_ERR_UNSUPPORTED_OPERATION, "Verbatim does not have this function; the manual lists those that it has");
  });
}

#define VERBATIM_UNSUPPORTED(name, arity)                                                \
  VERBATIM_DEFINE(int, name)(VERBATIM_PARAMETERS(name, arity)) {                         \
    return verbatim_refuse("MPI_" #name, first_communicator(VERBATIM_ARGUMENTS(arity))); \
  }

// Dynamic processes
VERBATIM_UNSUPPORTED(Close_port, 1)
VERBATIM_UNSUPPORTED(Comm_accept, 5)
VERBATIM_UNSUPPORTED(Comm_connect, 5)
VERBATIM_UNSUPPORTED(Comm_join, 2)
VERBATIM_UNSUPPORTED(Comm_spawn, 8)
VERBATIM_UNSUPPORTED(Comm_spawn_multiple, 9)
VERBATIM_UNSUPPORTED(Lookup_name, 3)
VERBATIM_UNSUPPORTED(Open_port, 2)
VERBATIM_UNSUPPORTED(Publish_name, 3)
VERBATIM_UNSUPPORTED(Unpublish_name, 3)

}  // namespace verbatim::api
