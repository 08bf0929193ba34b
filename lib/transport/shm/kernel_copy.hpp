// Reads and writes another process's memory without its help.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "protocols/transport.hpp"

namespace verbatim::transport::shm {

/// Where Yama restricts the kernel copy, lets the descendants of `launcher`, and nobody else, use it on this process.
void admit_descendants_of(pid_t launcher);

/// Tries a read and a write on a byte of the other process, since Yama and seccomp can forbid either.
bool can_copy(pid_t process, std::uintptr_t spare_byte);

/// Times the kernel copy against `memcpy`, which takes about a millisecond. Machines differ severalfold.
bool kernel_copy_is_cheap();

/// Returns the number of bytes copied, which is at least one, or -1 with `errno` set.
ssize_t kernel_copy(pid_t process, protocols::Access access, const protocols::Transfer& transfer);

}  // namespace verbatim::transport::shm
