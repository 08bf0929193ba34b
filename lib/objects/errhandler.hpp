#pragma once

#include <functional>
#include <utility>

#include "include/mpi.h"
#include "lib/objects/object.hpp"

namespace verbatim::objects {

struct Errhandler : Object {
  using Handle = MPI_Errhandler;
  static constexpr Kind kind = Kind::errhandler;
  Errhandler(bool ends_the_job, MPI_Comm_errhandler_function* user_function)
      : Object(kind), is_fatal(ends_the_job), function(user_function) {}
  explicit Errhandler(MPI_Session_errhandler_function* user_function) : Object(kind), session_function(user_function) {}
  explicit Errhandler(MPI_Win_errhandler_function* user_function) : Object(kind), window_function(user_function) {}
  using FileFunction = std::function<void(MPI_File file, int code)>;
  explicit Errhandler(FileFunction user_function) : Object(kind), file_function(std::move(user_function)) {}

  bool is_fatal = false;
  // A predefined handler has no function, and suits any object.
  MPI_Comm_errhandler_function* function = nullptr;
  MPI_Session_errhandler_function* session_function = nullptr;
  MPI_Win_errhandler_function* window_function = nullptr;
  FileFunction file_function;
};

}  // namespace verbatim::objects
