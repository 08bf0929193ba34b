// Passive epochs whose target is outside MPI, or does not run at all.
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "tests/rma/test_window.hpp"

namespace verbatim::tests {
namespace {

/// Reads element 0, and leaves 5 in element 1 and one more in element 2. Returns the two values that it fetched.
std::pair<long, long> visit_rank_0(const TestWindow<long>& window) {
  const long five = 5, step = 1;
  std::pair<long, long> fetched{-1, -1};
  MPI_Get(&fetched.first, 1, MPI_LONG, 0, window.at(0), 1, MPI_LONG, window);
  MPI_Put(&five, 1, MPI_LONG, 0, window.at(0, 1), 1, MPI_LONG, window);
  MPI_Fetch_and_op(&step, &fetched.second, MPI_LONG, 0, window.at(0, 2), MPI_SUM, window);
  MPI_Win_flush(0, window);
  return fetched;
}

/// Takes each kind of lock in turn.
void visit_rank_0_three_times(const TestWindow<long>& window) {
  MPI_Win_lock_all(0, window);
  CHECK(visit_rank_0(window) == std::pair(7L, 7L));
  MPI_Win_unlock_all(window);
  for (long count = 8; const int lock : {MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE}) {
    MPI_Win_lock(lock, 0, 0, window);
    CHECK(visit_rank_0(window) == std::pair(7L, count++));
    MPI_Win_unlock(0, window);
  }
}

/// Every thread has stopped by the time that the process's own state says so, or is about to.
bool is_stopped(pid_t process) {
  std::string line;
  std::getline(std::ifstream("/proc/" + std::to_string(process) + "/stat"), line);
  return line.at(line.rfind(')') + 2) == 'T';
}

}  // namespace

TEST_CASE("passive epochs end while their target computes", "[busy-target]") {
  for (const int flavor : flavors) {
    const TestWindow<long> window(flavor, 4, 7);
    if (rank_in() == 1) {
      visit_rank_0_three_times(window);
      const long done = 0;
      MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
      MPI_Put(&done, 1, MPI_LONG, 0, window.at(0, 3), 1, MPI_LONG, window);
      MPI_Win_unlock(0, window);
    }
    const auto is_awaited = [&]() __attribute__((no_sanitize("thread"))) {
      return *static_cast<volatile long*>(&window.memory[3]) != 0;
    };
    while (rank_in() == 0 && is_awaited()) std::this_thread::yield();
    CHECK(window.settled() == (rank_in() == 0 ? std::vector<long>{7, 5, 10, 0} : std::vector<long>(4, 7)));
  }
}

TEST_CASE("a lock waits only for locks that are held, and not for ranks that wait", "[queued-locks]") {
  struct Wish {
    int type;  ///< 0 for all ranks.
    int target;
  };
  constexpr Wish all{0, 0}, shared{MPI_LOCK_SHARED, 0}, exclusive{MPI_LOCK_EXCLUSIVE, 0};
  constexpr Wish elsewhere{MPI_LOCK_EXCLUSIVE, 2};
  // Rank 0 holds its lock until rank 2 has had its own, and rank 1 waits for rank 0 from before.
  for (const auto& wishes : {std::array{shared, exclusive, shared}, std::array{exclusive, all, elsewhere},
                             std::array{shared, exclusive, all}, std::array{all, exclusive, all}}) {
    const TestWindow<long> window(MPI_WIN_FLAVOR_ALLOCATE, 1);
    const int rank = rank_in();
    const Wish wish = wishes.at(rank);
    if (rank != 0) MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2) std::this_thread::sleep_for(std::chrono::milliseconds(50));
    wish.type == 0 ? MPI_Win_lock_all(0, window) : MPI_Win_lock(wish.type, wish.target, 0, window);
    if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) MPI_Recv(nullptr, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    const long step = 1;
    MPI_Accumulate(&step, 1, MPI_LONG, wish.target, 0, 1, MPI_LONG, MPI_SUM, window);
    wish.type == 0 ? MPI_Win_unlock_all(window) : MPI_Win_unlock(wish.target, window);
    if (rank == 2) MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    CHECK(window.settled()[0] == std::ranges::count(wishes, rank, &Wish::target));
  }
}

TEST_CASE("a rank that polls its own window with requests serves its peers", "[windows]") {
  const TestWindow<long> window(MPI_WIN_FLAVOR_ALLOCATE, 1);
  const long step = 1;
  MPI_Win_lock_all(0, window);
  MPI_Accumulate(&step, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_SUM, window);
  MPI_Win_flush(0, window);
  for (long arrived = 0; rank_in() == 0 && arrived < size_of();) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Rget_accumulate(nullptr, 0, MPI_LONG, &arrived, 1, MPI_LONG, 0, 0, 1, MPI_LONG, MPI_NO_OP, window, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Win_unlock_all(window);
  CHECK(window.settled()[0] == (rank_in() == 0 ? size_of() : 0));
}

TEST_CASE("locks, puts, gets and fetch-and-adds end while their target is stopped", "[stopped-target]") {
  for (const int flavor : {MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_CREATE}) {
    const TestWindow<long> window(flavor, 3, 7);
    pid_t target = getpid();
    MPI_Bcast(&target, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank_in() == 1) {
      REQUIRE(kill(target, SIGSTOP) == 0);
      while (!is_stopped(target)) std::this_thread::yield();
      visit_rank_0_three_times(window);
      CHECK(is_stopped(target));
      kill(target, SIGCONT);
    }
    CHECK(window.settled() == (rank_in() == 0 ? std::vector<long>{7, 5, 10} : std::vector<long>(3, 7)));
  }
}

}  // namespace verbatim::tests
