// A library that a program loads after MPI_Init.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

/// Keeps the loader's lock until a test answers on the socket that it names.
[[gnu::constructor]] static void wait_for_the_test() {
  const char* socket = std::getenv("ADVISER_WAITS_ON");
  char byte = 0;
  if (socket && (::write(std::stoi(socket), &byte, 1) != 1 || ::read(std::stoi(socket), &byte, 1) != 1)) std::abort();
}

extern "C" [[gnu::visibility("default")]] int advise(void* address, size_t length, int advice) {
  return ::madvise(address, length, advice);
}
