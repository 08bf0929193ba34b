// The synchronisation of windows: fences, post-start-complete-wait, locks and flushes.
#include "lib/api/windows.hpp"

namespace verbatim::api {
namespace {

using Depth = rma::Flush::Depth;

/// Only `MPI_MODE_NOCHECK` and `MPI_MODE_NOSUCCEED` change anything.
void check_assertions(int assertions, int allowed) {
  if ((assertions & ~allowed) != 0)
    fail(MPI_ERR_ASSERT, "assert is ", assertions, ", but must be 0 or a sum of this function's MPI_MODE_ values");
}

bool says_no_check(int assertions, int others_allowed = 0) {
  check_assertions(assertions, MPI_MODE_NOCHECK | others_allowed);
  return (assertions & MPI_MODE_NOCHECK) != 0;
}

void fence(int assertions, MPI_Win win) {
  Window& window = window_of(win);
  check_assertions(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
  window.fence((assertions & MPI_MODE_NOSUCCEED) == 0);
}

std::vector<int> ranks_in_window(MPI_Group group, const Window& window) {
  std::vector<int> ranks;
  for (const objects::PeerId peer : lookup<Group>(group, "group").peers()) {
    ranks.push_back(window.communicator().local_group().rank_of(peer));
    if (ranks.back() == MPI_UNDEFINED) fail(MPI_ERR_GROUP, "group has a member that is not in the window");
  }
  return ranks;
}

void post_epoch(MPI_Group group, int assertions, MPI_Win win) {
  Window& window = window_of(win);
  window.post(ranks_in_window(group, window), says_no_check(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT));
}

void start_epoch(MPI_Group group, int assertions, MPI_Win win) {
  Window& window = window_of(win);
  window.start_epoch(ranks_in_window(group, window), says_no_check(assertions));
}

void complete_epoch(MPI_Win win) { window_of(win).complete(); }
void wait_for_epoch(MPI_Win win) { window_of(win).wait(); }

void test_epoch(MPI_Win win, int* flag) {
  int& has_ended = at(flag, "flag");
  has_ended = window_of(win).test();
}

/// False for `MPI_PROC_NULL`.
bool is_target(const Window& window, int rank) {
  if (rank != MPI_PROC_NULL) check_rank(rank, window.communicator().size(), "rank");
  return rank != MPI_PROC_NULL;
}

void lock_rank(int lock_type, int rank, int assertions, MPI_Win win) {
  Window& window = window_of(win);
  if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
    fail(MPI_ERR_LOCKTYPE, "lock_type is ", lock_type, ", and must be MPI_LOCK_SHARED or MPI_LOCK_EXCLUSIVE");
  const bool no_check = says_no_check(assertions);
  if (is_target(window, rank)) window.lock(rank, lock_type == MPI_LOCK_EXCLUSIVE, no_check);
}

void unlock_rank(int rank, MPI_Win win) {
  if (Window& window = window_of(win); is_target(window, rank)) window.unlock(rank);
}

void lock_all(int assertions, MPI_Win win) { window_of(win).lock(rma::all_ranks, false, says_no_check(assertions)); }
void unlock_all(MPI_Win win) { window_of(win).unlock(rma::all_ranks); }

template <Depth depth>
void flush_rank(int rank, MPI_Win win) {
  if (Window& window = window_of(win); is_target(window, rank)) window.flush(rank, depth);
}

template <Depth depth>
[[gnu::always_inline]] inline bool try_empty_flush(int rank, MPI_Win win) {
  return try_known_target(win, rank, [](Window& window, const rma::Target& target) {
    if (!target.is_flushed() || !window.protocol().epochs.is_locked(target) || !window.may_skip_progress())
      return false;
    if (depth == Depth::target) rma::fence_memory();
    return true;
  });
}

template <Depth depth>
void flush_all(MPI_Win win) {
  window_of(win).flush(rma::all_ranks, depth);
}

void sync_window(MPI_Win win) { window_of(win).sync(); }

}  // namespace

VERBATIM_EXPORT_ON_WINDOW(Win_fence, 2, fence)
VERBATIM_EXPORT_ON_WINDOW(Win_post, 3, post_epoch)
VERBATIM_EXPORT_ON_WINDOW(Win_start, 3, start_epoch)
VERBATIM_EXPORT_ON_WINDOW(Win_complete, 1, complete_epoch)
VERBATIM_EXPORT_ON_WINDOW(Win_wait, 1, wait_for_epoch)
VERBATIM_EXPORT_ON_WINDOW(Win_test, 2, test_epoch)
VERBATIM_EXPORT_ON_WINDOW(Win_lock, 4, lock_rank)
VERBATIM_EXPORT_ON_WINDOW(Win_unlock, 2, unlock_rank)
VERBATIM_EXPORT_ON_WINDOW(Win_lock_all, 2, lock_all)
VERBATIM_EXPORT_ON_WINDOW(Win_unlock_all, 1, unlock_all)
VERBATIM_EXPORT_WITH_SHORTCUT(Win_flush, 2, try_empty_flush<Depth::target>, flush_rank<Depth::target>)
VERBATIM_EXPORT_WITH_SHORTCUT(Win_flush_local, 2, try_empty_flush<Depth::origin>, flush_rank<Depth::origin>)
VERBATIM_EXPORT_ON_WINDOW(Win_flush_all, 1, flush_all<Depth::target>)
VERBATIM_EXPORT_ON_WINDOW(Win_flush_local_all, 1, flush_all<Depth::origin>)
VERBATIM_EXPORT_ON_WINDOW(Win_sync, 1, sync_window)

}  // namespace verbatim::api
