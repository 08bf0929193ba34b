// Makes a program that was built for another MPI load Verbatim. lib/bindings/redirect.c does the work.
#pragma once

#include "tools/mpiexec/options.hpp"

namespace verbatim::tools {

/// The variables to add for that. There are none for a program that finds this installation's library by itself.
Environment abi_variables(const Options& options, const Program& program, const Environment& environment);

}  // namespace verbatim::tools
