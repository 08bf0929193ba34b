// Crashes after MPI_Init:  crashes null|deep|handled
#include <mpi.h>
#include <unistd.h>

#include <csignal>
#include <string_view>

extern "C" [[gnu::noinline]] int descend(volatile int* pointer, int depth) {
  volatile int frame = depth;
  return depth == 0 ? *pointer : descend(pointer, depth - 1) + frame;
}

int main(int argc, char** argv) {
  const std::string_view how = argv[1];
  if (how == "handled") std::signal(SIGSEGV, [](int /*signal*/) { _exit(9); });
  MPI_Init(&argc, &argv);
  int* volatile nowhere = nullptr;
  return descend(nowhere, how == "deep" ? 1 << 30 : 1);
}
