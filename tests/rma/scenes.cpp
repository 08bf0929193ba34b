// Programs for two ranks, whose hangs, counters and instructions the scripts look at. Usage: window_scenes NAME
#include <mpi.h>

#include <cstdio>
#include <map>
#include <string_view>

namespace {

int rank = 0;
MPI_Win win = MPI_WIN_NULL;

/// Rank 0 keeps its lock, and rank 1 asks for one that conflicts.
void contend(auto take_first, auto take_second) {
  if (rank == 0) take_first();
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) take_second();
  MPI_Barrier(MPI_COMM_WORLD);
}

void lock_all() { MPI_Win_lock_all(0, win); }
void lock_shared() { MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win); }
void lock_exclusive() { MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win); }

void miss_each_other() {
  MPI_Group all{};
  MPI_Win_get_group(win, &all);
  if (rank == 0) MPI_Win_start(all, 0, win);
  MPI_Win_fence(0, win);
}

/// Callgrind counts only this.
template <class Operation>
[[gnu::noinline]] void counted(Operation operation) {
  for (int round = 0; round < 1000; ++round) {
    operation();
    MPI_Win_flush(1, win);
  }
}

void repeat(auto operation) {
  if (rank != 0) return;
  lock_all();
  operation();
  counted(operation);
  MPI_Win_unlock_all(win);
}

long value = 1, fetched = 0;

const std::map<std::string_view, void (*)()> scenes{
    {"shared-after-exclusive", [] { contend(lock_exclusive, lock_shared); }},
    {"all-after-exclusive", [] { contend(lock_exclusive, lock_all); }},
    {"exclusive-after-all", [] { contend(lock_all, lock_exclusive); }},
    {"start-and-fence", miss_each_other},
    {"put", [] { repeat([] { MPI_Put(&value, 1, MPI_LONG, 1, 0, 1, MPI_LONG, win); }); }},
    {"get", [] { repeat([] { MPI_Get(&fetched, 1, MPI_LONG, 1, 0, 1, MPI_LONG, win); }); }},
    {"accumulate", [] { repeat([] { MPI_Accumulate(&value, 1, MPI_LONG, 1, 0, 1, MPI_LONG, MPI_SUM, win); }); }},
    {"fetch-and-add", [] { repeat([] { MPI_Fetch_and_op(&value, &fetched, MPI_LONG, 1, 0, MPI_SUM, win); }); }},
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2 || !scenes.contains(argv[1])) return std::fputs("Usage: window_scenes NAME\n", stderr), 2;
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long* base = nullptr;
  MPI_Win_allocate(sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
  MPI_Win_set_name(win, "grid");
  scenes.at(argv[1])();
  MPI_Win_free(&win);
  MPI_Finalize();
}
