// Repeats one path 1,000 times inside `counted`, for Callgrind:  instructions PATH [threads]
#include <mpi.h>

#include <array>
#include <string_view>
#include <utility>
#include <vector>

namespace {

void exchange_with_self() {
  double in = 0;
  const double out = 1;
  std::array<MPI_Request, 2> requests;
  MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[0]);
  MPI_Isend(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &requests[1]);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
}

/// Each kind of wildcard receives a message that came after all the unread ones.
void receive_by_wildcards() {
  for (const auto& [source, tag] : {std::pair{MPI_ANY_SOURCE, 0}, {0, MPI_ANY_TAG}, {MPI_ANY_SOURCE, MPI_ANY_TAG}}) {
    MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Recv(nullptr, 0, MPI_INT, source, tag, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
}

void beside_unread_messages(int count, auto action) {
  for (int tag = 0; tag < count; ++tag) MPI_Send(nullptr, 0, MPI_INT, 0, tag, MPI_COMM_WORLD);
  action();
  for (int tag = 0; tag < count; ++tag) MPI_Recv(nullptr, 0, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

MPI_Request unmatched = MPI_REQUEST_NULL;

void test_in_vain() {
  int is_done = 0;
  MPI_Test(&unmatched, &is_done, MPI_STATUS_IGNORE);
}

/// Rank 0 starts collectives and partitioned sends that cannot go on, and later lets them end.
void beside_idle_requests(int count, auto action) {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::vector<MPI_Request> barriers(count), partitioned(count);
  if (rank == 1) MPI_Recv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (MPI_Request& request : barriers) MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (MPI_Request& request : partitioned) {
    MPI_Psend_init(nullptr, 1, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
  }
  if (rank == 0) {
    // This returns once all that rank 0 has sent has left.
    MPI_Ssend(nullptr, 0, MPI_INT, 1, 1, MPI_COMM_WORLD);
    action();
    MPI_Send(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  }
  for (MPI_Request request : partitioned) MPI_Pready(0, request);
  for (auto* requests : {&barriers, &partitioned}) MPI_Waitall(count, requests->data(), MPI_STATUSES_IGNORE);
}

/// Every rank sends to rank 0, and the first few so often that they get private rings.
void hear_from_all() {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int source = 1; source < ranks; ++source) {
    for (int left = source <= 10 ? 600 : 1; left > 0; --left) {
      if (rank == source) MPI_Ssend(nullptr, 0, MPI_INT, 0, 2, MPI_COMM_WORLD);
      if (rank == 0) MPI_Recv(nullptr, 0, MPI_INT, source, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

}  // namespace

extern "C" [[gnu::noinline]] void counted(void (*path)()) {
  for (int round = 0; round < 1000; ++round) path();
}

int main(int argc, char** argv) {
  const std::string_view path = argv[1];
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, argc > 2 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  if (path == "exchange") {
    for (int round = 0; round < 10; ++round) exchange_with_self();
    counted(exchange_with_self);
  } else if (path.starts_with("wildcards")) {
    beside_unread_messages(path == "wildcards" ? 1 : 50000, [] {
      receive_by_wildcards();
      counted(receive_by_wildcards);
    });
  } else if (path == "test-on-full-host") {
    hear_from_all();
    MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &unmatched);
    test_in_vain();
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) counted(test_in_vain);
    MPI_Cancel(&unmatched);
    MPI_Wait(&unmatched, MPI_STATUS_IGNORE);
    MPI_Bcast(&rank, 1, MPI_INT, 0, MPI_COMM_WORLD);
  } else {
    MPI_Request ready = MPI_REQUEST_NULL;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1) MPI_Irecv(nullptr, 0, MPI_INT, 0, 1, MPI_COMM_WORLD, &ready);
    MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &unmatched);
    beside_idle_requests(path == "test-beside-many" ? 10000 : 1, [] {
      test_in_vain();
      counted(test_in_vain);
    });
    MPI_Cancel(&unmatched);
    for (MPI_Request* request : {&ready, &unmatched}) MPI_Wait(request, MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
}
