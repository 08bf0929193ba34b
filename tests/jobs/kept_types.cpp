// The last of 100,000 kept types costs what the first did. A parent process counts the instructions by stepping.
#include <mpi.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

namespace {

void make_types(int count) {
  static int stride = 3;
  for (int made = 0; made < count; ++made) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_vector(100, 2, ++stride, MPI_INT, &type);
    MPI_Type_commit(&type);
  }
}

void make_counted_types() {
  raise(SIGUSR1);
  make_types(2);
  raise(SIGUSR2);
}

/// Lets the child run to its next marked stretch, and steps through that. Returns 0 if there is none.
long count_stretch(pid_t child) {
  int status = 0;
  waitpid(child, &status, 0);
  long steps = 0;
  for (; WIFSTOPPED(status) && WSTOPSIG(status) != SIGUSR2; ++steps) {
    ptrace(PTRACE_SINGLESTEP, child, nullptr, nullptr);
    waitpid(child, &status, 0);
    if (WSTOPSIG(status) != SIGTRAP && WSTOPSIG(status) != SIGUSR2) return 0;
  }
  ptrace(PTRACE_CONT, child, nullptr, nullptr);
  return steps;
}

}  // namespace

int main(int argc, char** argv) {
  const pid_t child = fork();
  if (child == 0) {
    ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
    MPI_Init(&argc, &argv);
    // The very first calls also bind symbols.
    make_types(2);
    make_counted_types();
    make_types(100'000);
    make_counted_types();
    return MPI_Finalize();
  }
  const long first = count_stretch(child);
  const long last = count_stretch(child);
  std::printf("measured: two types take %ld instructions at first, and %ld after 100,000\n", first, last);
  return last > 0 && last <= first * 3 / 2 ? 0 : 1;
}
