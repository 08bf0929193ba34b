// A program that imports an unsupported function, and loads a library that imports another, for info_test.
#include <mpi.h>

int close_port();

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  return MPI_Comm_join(0, nullptr) + close_port();
}
