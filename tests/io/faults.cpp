#include "tests/io/faults.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

namespace verbatim::tests {
namespace {

std::atomic<Faults*> active_faults = nullptr;
std::atomic<int> written_descriptor = -1;

int give_error(Faults& faults, int error) {
  ++faults.errors_given;
  errno = error;
  return -1;
}

ssize_t spoilt_transfer(bool writes, int descriptor, const iovec* vectors, int count, off_t offset) {
  const long number = writes ? SYS_pwritev : SYS_preadv;
  Faults* faults = active_faults;
  if (!faults) return syscall(number, descriptor, vectors, count, offset, 0);
  if (faults->error != 0 && faults->calls_before_error-- <= 0) return give_error(*faults, faults->error);
  std::vector<iovec> kept(vectors, vectors + count);
  if (faults->cuts_short) {
    static std::atomic<unsigned> calls = 0;
    const unsigned draw = ++calls * 2654435761U >> 8;
    errno = EINTR;
    if (draw % 5 == 0) return -1;
    kept.resize(1 + draw % kept.size());
    kept.back().iov_len = 1 + draw / 7 % kept.back().iov_len;
  }
  if (writes) {
    written_descriptor = descriptor;
    faults->last_written = vectors[0].iov_base;
    faults->misaligned_writes += offset % faults->alignment != 0;
    faults->held_writes += faults->holds_writes;
    while (faults->holds_writes) usleep(200);
  }
  const ssize_t moved = syscall(number, descriptor, kept.data(), kept.size(), offset, 0);
  ++(writes ? faults->writes : faults->reads);
  return moved;
}

}  // namespace

Faults::Faults() { active_faults = this; }
Faults::~Faults() { active_faults = nullptr; }

}  // namespace verbatim::tests

using verbatim::tests::active_faults;
using verbatim::tests::Faults;
using verbatim::tests::spoilt_transfer;

#pragma GCC visibility push(default)
extern "C" {

ssize_t preadv(int descriptor, const iovec* vectors, int count, off_t offset) {
  return spoilt_transfer(false, descriptor, vectors, count, offset);
}

ssize_t pwritev(int descriptor, const iovec* vectors, int count, off_t offset) {
  return spoilt_transfer(true, descriptor, vectors, count, offset);
}

ssize_t pread(int descriptor, void* memory, size_t size, off_t offset) {
  const iovec vector{memory, size};
  return spoilt_transfer(false, descriptor, &vector, 1, offset);
}

ssize_t pwrite(int descriptor, const void* memory, size_t size, off_t offset) {
  const iovec vector{const_cast<void*>(memory), size};
  return spoilt_transfer(true, descriptor, &vector, 1, offset);
}

int fsync(int descriptor) {
  Faults* faults = active_faults;
  if (faults) ++faults->syncs;
  if (faults && faults->sync_error != 0) return verbatim::tests::give_error(*faults, faults->sync_error);
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}

// ThreadSanitizer must see each descriptor close.
#ifndef __SANITIZE_THREAD__
int close(int descriptor) {
  const auto result = static_cast<int>(syscall(SYS_close, descriptor));
  Faults* faults = active_faults;
  if (!faults || faults->close_error == 0 || descriptor != verbatim::tests::written_descriptor) return result;
  return verbatim::tests::give_error(*faults, faults->close_error);
}
#endif
}
#pragma GCC visibility pop
