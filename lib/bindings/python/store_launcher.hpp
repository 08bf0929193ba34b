// The launcher of ranks that a framework has started, and that meet through its store.
#pragma once

#include <memory>
#include <vector>

#include "lib/system/launcher.hpp"

namespace verbatim::python {

/// Takes this rank's text, and returns that of all ranks in a row, which lasts until the next call. Null is a failure.
using Exchange = const char* (*)(const char* text);

/// `hosts` has a number for each rank. `parent` is as for `Launcher::process`.
std::unique_ptr<system::Launcher> make_store_launcher(int rank, std::vector<int> hosts, pid_t parent,
                                                      Exchange exchange);

}  // namespace verbatim::python
