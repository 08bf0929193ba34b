// The thread that makes the system calls of nonblocking accesses, in the order in which they come. It starts with the
// first of them, and never takes the rank's lock.
#pragma once

#include <functional>

#include "lib/runtime/process.hpp"
#include "protocols/worker/completion.hpp"

namespace verbatim::io {

/// `work` must not throw. The rank's progress completes `completion` afterwards. Work that `may_block` for any
/// time gets a thread of its own.
void run_on_disk_thread(runtime::Process& process, const std::function<void()>& work, protocols::Completion& completion,
                        bool may_block);

}  // namespace verbatim::io
