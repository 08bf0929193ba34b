// Runs a command under a seccomp filter that forbids the kernel copy.
#include <cstdio>

#include "tests/jobs/kernel_copy_filter.hpp"

int main(int /*argc*/, char** argv) {
  if (forbid_kernel_copy()) execvp(argv[1], argv + 1);
  std::perror("without_kernel_copy");
  return 1;
}
