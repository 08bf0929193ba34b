#pragma once

#include <string>

#include "include/mpi.h"
#include "lib/objects/errhandler.hpp"

namespace verbatim::objects {

/// The groups and communicators that derive from a session refer to it. Those of the world model refer to none.
struct Session : Object {
  using Handle = MPI_Session;
  static constexpr Kind kind = Kind::session;
  explicit Session(Errhandler& handler) : Object(kind), errhandler(handler) {}

  bool is_open() const { return user_references() > 0; }

  Ref<Errhandler> errhandler;
  int thread_level = MPI_THREAD_SINGLE;
  std::string memory_kinds;
};

}  // namespace verbatim::objects
