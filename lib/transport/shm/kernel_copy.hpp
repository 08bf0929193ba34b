// Reads and writes another process's memory without its help.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "lib/system/descriptor_offer.hpp"
#include "protocols/worker/transport.hpp"

namespace verbatim::transport::shm {

/// Where Yama restricts the kernel copy, lets the descendants of `launcher`, and nobody else, use it on this process.
void admit_descendants_of(pid_t launcher);

/// How to find a process. Its id names another in another pid namespace, so it also shows a secret at some address.
struct ProcessCard {
  pid_t process;
  std::uintptr_t address;
  system::Secret secret;
};

/// Whether the card's id leads to its process, and the kernel copy may read and write there. Yama and seccomp can
/// forbid either. Nothing is written to a process that lacks the secret.
bool can_copy(const ProcessCard& card);

/// Memcheck cannot see what other processes write, and would call it uninitialised.
bool is_under_memcheck();

/// Times the kernel copy against `memcpy`, which takes about a millisecond. Machines differ severalfold.
bool kernel_copy_is_cheap();

/// Returns the number of bytes copied, which is at least one, or -1 with `errno` set.
ssize_t kernel_copy(pid_t process, protocols::Access access, const protocols::Transfer& transfer);

}  // namespace verbatim::transport::shm
