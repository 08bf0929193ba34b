// Programs whose point is how the job ends, or what the process must never do. Each needs a job of its own.
#include <mpi.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace {

int rank = 0;
std::function<bool()> after_finalize = [] { return true; };

/// The sender's buffer is gone before its receiver posts, a second later.
bool late_receiver() {
  std::vector<int> data(8000, rank == 0 ? 7 : 0);
  if (rank == 0) return MPI_Send(data.data(), 8000, MPI_INT, 1, 0, MPI_COMM_WORLD) == MPI_SUCCESS;
  sleep(1);
  MPI_Recv(data.data(), 8000, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return std::ranges::count(data, 7) == 8000;
}

bool no_receiver() {
  const std::vector<int> data(8000);
  return rank != 0 || MPI_Send(data.data(), 8000, MPI_INT, 1, 0, MPI_COMM_WORLD) == MPI_SUCCESS;
}

/// Nothing but MPI_Finalize can move this message.
bool freed_requests() {
  constexpr int count = 1 << 20;
  static std::vector<int> data(count, rank == 0 ? 7 : 0);
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Isend(data.data(), count, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
  if (rank == 1) MPI_Irecv(data.data(), count, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &request);
  after_finalize = [] { return std::ranges::count(data, 7) == count; };
  return MPI_Request_free(&request) == MPI_SUCCESS;
}

bool cancel_with_peer_in_finalize() {
  if (rank == 0) return true;
  usleep(200000);
  std::vector<int> data(1 << 20);
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(data.data(), 1 << 20, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  MPI_Cancel(&request);
  MPI_Status status;
  MPI_Wait(&request, &status);
  int cancelled = 0;
  MPI_Test_cancelled(&status, &cancelled);
  return cancelled != 0;
}

bool call_rank_0() {
  if (rank == 1) return MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD) == MPI_SUCCESS;
  return MPI_Recv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

/// Large and small messages flow until something kills the job.
bool endless() {
  std::vector<int> data(1 << 17);
  while (true) MPI_Allreduce(MPI_IN_PLACE, data.data(), 1 << 17, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}

/// A rank that spun would never block, and one that dozed briefly would block thousands of times.
bool long_wait_sleeps() {
  const auto times_blocked = [] {
    rusage usage{};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw;
  };
  MPI_Barrier(MPI_COMM_WORLD);
  const long before = times_blocked();
  if (rank == 0) sleep(1);
  MPI_Barrier(MPI_COMM_WORLD);
  const long blocked = times_blocked() - before;
  return rank == 0 || (blocked > 5 && blocked < 200);
}

long allocations = 0;

/// The kernel ends the process if it makes a system call while the selector says "block".
bool small_messages_are_quiet() {
  static volatile char selector = SYSCALL_DISPATCH_FILTER_ALLOW;
  if (prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) != 0) return false;
  constexpr int batch = 20;
  long allocated = 0;
  char data[200] = {};
  // The first round makes the pools. The other rank stays outside MPI, so this one neither waits for it nor wakes it.
  for (const bool is_watched : {false, true}) {
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(rank == 0 ? 100000 : 400000);
    const long before = allocations;
    selector = is_watched ? SYSCALL_DISPATCH_FILTER_BLOCK : SYSCALL_DISPATCH_FILTER_ALLOW;
    for (int message = 0; message < batch; ++message) {
      const int size = message % 2 == 0 ? 8 : sizeof data;
      MPI_Request request = MPI_REQUEST_NULL;
      if (rank == 0) MPI_Send(data, size, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
      if (rank == 0) MPI_Isend(data, size, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
      if (rank == 1) MPI_Recv(data, size, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank == 1) MPI_Irecv(data, size, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    allocated = allocations - before;
    if (rank == 0) usleep(500000);
  }
  return allocations > 0 && allocated == 0;
}

bool bad_rank() { return MPI_Send(nullptr, 0, MPI_INT, 5, 0, MPI_COMM_WORLD) == MPI_SUCCESS; }

bool unsupported_twice() {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm joined = MPI_COMM_NULL;
  const auto fails = [&] { return MPI_Comm_connect("port", MPI_INFO_NULL, 0, MPI_COMM_WORLD, &joined) != MPI_SUCCESS; };
  const bool failed_once = fails();
  return fails() && failed_once;
}

}  // namespace

#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
// Stands in front of the C library's, for the MPI library too.
extern "C" void* __libc_malloc(std::size_t size);
extern "C" [[gnu::visibility("default")]] void* malloc(std::size_t size) {
  ++allocations;
  return __libc_malloc(size);
}
#endif

int main(int argc, char** argv) {
  const std::map<std::string, bool (*)()> programs{{"late_receiver", late_receiver},
                                                   {"no_receiver", no_receiver},
                                                   {"freed_requests", freed_requests},
                                                   {"cancel_with_peer_in_finalize", cancel_with_peer_in_finalize},
                                                   {"small_messages_are_quiet", small_messages_are_quiet},
                                                   {"call_rank_0", call_rank_0},
                                                   {"endless", endless},
                                                   {"long_wait_sleeps", long_wait_sleeps},
                                                   {"bad_rank", bad_rank},
                                                   {"unsupported_twice", unsupported_twice}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const bool passed = programs.at(argv[1])();
  MPI_Finalize();
  if (passed && after_finalize()) return 0;
  std::printf("%s failed on rank %d\n", argv[1], rank);
  return 1;
}
