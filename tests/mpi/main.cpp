// Runs test cases on every rank of a job:  mpi_test [NAME=value]... [Catch2 arguments]
// The settings come as arguments so that one list of commands serves every transport and launcher.
#include <mpi.h>

#include <cstdlib>
#include <cstring>
#include <vector>

#include "tests/support/run_tests.hpp"
#include "tests/support/timer.hpp"

int main(int argc, char** argv) {
  // A rank that fails must not go on to the next case, where the others would never meet it.
  static char stop_at_first_failure[] = "--abort";
  std::vector<char*> arguments{argv[0], stop_at_first_failure};
  for (int index = 1; index < argc; ++index) {
    if (std::strchr(argv[index], '=')) {
      putenv(argv[index]);
    } else {
      arguments.push_back(argv[index]);
    }
  }
  if (std::getenv("SIGNALS")) verbatim::tests::interrupt_every(1000);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, std::getenv("THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  if (verbatim::tests::run_tests(static_cast<int>(arguments.size()), arguments.data()) != 0)
    MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Finalize();
}
