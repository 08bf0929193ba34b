#pragma once

#include <utility>

#include "lib/objects/callbacks.hpp"
#include "lib/objects/object.hpp"

namespace verbatim::objects {

struct Errhandler : Object {
  using Handle = MPI_Errhandler;
  static constexpr Kind kind = Kind::errhandler;
  explicit Errhandler(bool ends_the_job) : Object(kind), is_fatal(ends_the_job) {}
  Errhandler(Kind owner_kind, ErrorFunction user_function)
      : Object(kind), owner(owner_kind), function(std::move(user_function)) {}

  bool is_fatal = false;
  // A predefined handler has no function, and suits any object.
  Kind owner = Kind::none;
  ErrorFunction function;
};

}  // namespace verbatim::objects
