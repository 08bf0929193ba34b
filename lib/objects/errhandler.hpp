#pragma once

#include "include/mpi.h"
#include "lib/objects/object.hpp"

namespace verbatim::objects {

struct Errhandler : Object {
  using Handle = MPI_Errhandler;
  static constexpr Kind kind = Kind::errhandler;
  Errhandler(bool ends_the_job, MPI_Comm_errhandler_function* user_function)
      : Object(kind), is_fatal(ends_the_job), function(user_function) {}

  bool is_fatal;
  MPI_Comm_errhandler_function* function;
};

}  // namespace verbatim::objects
