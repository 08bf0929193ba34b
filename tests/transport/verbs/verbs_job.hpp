#pragma once

#include "lib/transport/verbs/transport.hpp"
#include "tests/transport/job.hpp"

namespace verbatim::tests {

inline transport::verbs::VerbsTransport& verbs() {
  return dynamic_cast<transport::verbs::VerbsTransport&>(job().transport());
}

}  // namespace verbatim::tests
