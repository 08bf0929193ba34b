#include "protocols/rma/epochs.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "protocols/rma/error.hpp"
#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {
namespace {

[[noreturn]] void refuse(const std::string& message) { throw Error(Error::Cause::synchronisation, message); }

std::string rank_text(int rank) { return "rank " + std::to_string(rank); }

/// Uses up the notices of the awaited ranks. Returns whether all have come.
bool take_notices(std::vector<int>& awaited, std::multiset<int>& notices) {
  for (; !awaited.empty(); awaited.pop_back()) {
    const auto found = notices.find(awaited.back());
    if (found == notices.end()) return false;
    notices.erase(found);
  }
  return true;
}

std::vector<int> without_notice(std::vector<int> awaited, const std::multiset<int>& notices) {
  std::erase_if(awaited, [&](int rank) { return notices.contains(rank); });
  return awaited;
}

}  // namespace

void Epochs::begin_access(const Target& target) {
  if (access_ == Access::after_fence) {
    access_ = Access::fence;
    is_open_to_all_ = true;
  }
  if (is_open(target)) return;
  refuse("no access epoch is open to " + rank_text(target.rank) +
         "; open one with MPI_Win_fence, MPI_Win_start, MPI_Win_lock or MPI_Win_lock_all");
}

void Epochs::check_flush(int rank) {
  if (rank == all_ranks ? access_ == Access::locks : is_locked(window_.target(rank))) return;
  refuse((rank == all_ranks ? "no rank is" : rank_text(rank) + " is not") +
         " locked; a flush belongs inside MPI_Win_lock or MPI_Win_lock_all");
}

void Epochs::check_no_access() const {
  switch (access_) {
    case Access::fence: refuse("operations have followed the last fence; end their epoch with MPI_Win_fence first");
    case Access::started: refuse("an epoch of MPI_Win_start is open; call MPI_Win_complete first");
    case Access::locks:
      if (holds_.contains(all_ranks)) refuse("all ranks are locked; call MPI_Win_unlock_all first");
      refuse(rank_text(holds_.begin()->first) + " is locked; call MPI_Win_unlock first");
    default: return;
  }
}

void Epochs::check_closed() const {
  check_no_access();
  begin_fence();
}

void Epochs::begin_fence() const {
  if (access_ != Access::fence) check_no_access();
  if (awaited_completions_) refuse("an epoch of MPI_Win_post is open; call MPI_Win_wait first");
}

void Epochs::end_fence(bool opens_an_epoch) {
  access_ = opens_an_epoch ? Access::after_fence : Access::none;
  is_open_to_all_ = false;
}

void Epochs::set_open(int rank, bool is_open) {
  (rank == all_ranks ? is_open_to_all_ : window_.target(rank).is_open) = is_open;
}

void Epochs::post(std::vector<int> origins, bool no_check) {
  if (awaited_completions_) refuse("an epoch of MPI_Win_post is open; call MPI_Win_wait first");
  if (!no_check) {
    for (const int origin : origins) window_.send(origin, Kind::posted);
  }
  awaited_completions_ = std::move(origins);
}

void Epochs::start(std::vector<int> targets, bool no_check) {
  check_no_access();
  access_ = Access::started;
  if (!no_check) awaited_posts_ = targets;
  started_ = std::move(targets);
}

bool Epochs::poll_start() {
  if (!take_notices(awaited_posts_, posts_)) return false;
  for (const int rank : started_) set_open(rank, true);
  return true;
}

void Epochs::begin_complete() const {
  if (access_ != Access::started) refuse("there is no epoch to complete; call MPI_Win_start first");
}

std::vector<int> Epochs::end_complete() {
  for (const int rank : started_) {
    set_open(rank, false);
    window_.send(rank, Kind::completed);
  }
  access_ = Access::none;
  return std::exchange(started_, {});
}

bool Epochs::poll_wait() {
  if (!awaited_completions_) refuse("there is no exposure epoch to end; call MPI_Win_post first");
  if (!take_notices(*awaited_completions_, completions_)) return false;
  awaited_completions_.reset();
  return true;
}

std::vector<int> Epochs::missing_posts() const { return without_notice(awaited_posts_, posts_); }

std::vector<int> Epochs::missing_completions() const {
  return without_notice(awaited_completions_.value_or(std::vector<int>()), completions_);
}

Epochs::Hold& Epochs::begin_lock(int rank) {
  if (access_ != Access::locks || rank == all_ranks || holds_.contains(all_ranks)) check_no_access();
  if (holds_.contains(rank)) refuse(rank_text(rank) + " is already locked; call MPI_Win_unlock first");
  access_ = Access::locks;
  return holds_[rank];
}

void Epochs::end_lock(int rank, bool is_exclusive) {
  holds_[rank].is_open = true;
  set_open(rank, true);
  if (is_exclusive) window_.target(rank).is_exclusively_locked = true;
}

Epochs::Hold& Epochs::begin_unlock(int rank) {
  const auto found = holds_.find(rank);
  if (found == holds_.end() || !found->second.is_open) {
    refuse(rank == all_ranks ? "the ranks are not all locked; call MPI_Win_lock_all first"
                             : rank_text(rank) + " has no lock of its own; call MPI_Win_lock first");
  }
  found->second.is_open = false;
  set_open(rank, false);
  return found->second;
}

void Epochs::end_unlock(int rank) {
  if (rank != all_ranks) window_.target(rank).is_exclusively_locked = false;
  holds_.erase(rank);
  if (holds_.empty()) access_ = Access::none;
}

bool Epochs::holds_a_lock() const {
  return std::ranges::any_of(holds_, [](const auto& entry) { return entry.second.is_open; });
}

}  // namespace verbatim::protocols::rma
