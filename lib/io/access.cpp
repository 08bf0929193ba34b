#include "lib/io/access.hpp"

#include <utility>

#include "lib/collectives/algorithms.hpp"
#include "lib/io/two_phase.hpp"
#include "lib/runtime/counters.hpp"
#include "lib/runtime/teams.hpp"

namespace verbatim::io {

Access::Access(File& file, Conversion conversion, Transfer transfer, Company company)
    : Activity(file.process, file.storage.name(), static_cast<std::int64_t>(transfer.places.size())),
      file_(file),
      conversion_(std::move(conversion)),
      transfer_(std::move(transfer)) {
  communicator = file.communicator();
  is_on_stream = file.is_stream();
  if (company == Company::ordered && file.is_stream()) order_tags_ = file.next_tags();
  if (company != Company::alone && file.two_phases_for(transfer_.direction) != Choice::disable)
    two_phase_ = std::make_unique<TwoPhase>(*this, file, transfer_);
}

Access::~Access() = default;

Steps Access::steps() {
  File& file = *file_;
  ++file.pending_accesses;
  if (two_phase_) {
    // They share the file's chunks, which also bounds the memory of any number of nonblocking ones.
    co_await file.collective_turns.take(*this);
    co_await call(two_phase_->run(moved_));
    file.collective_turns.pass();
    two_phase_.reset();
  }
  if (order_tags_) {
    co_await call(move_in_rank_order());
  } else if (!moved_) {
    co_await call(move_alone());
  }
  if (!failure) {
    const bool reads = transfer_.direction == Direction::read;
    runtime::file_traffic().add(reads ? runtime::FileEvent::read : runtime::FileEvent::write, moved_.value_or(0));
    if (conversion_.finish_calls_the_program()) co_await for_program();
    attempt([&] { bytes_in_memory_ = conversion_.finish(moved_.value_or(0)); });
  }
  conversion_ = {};
  if (is_freed_ && failure) file.keep_for_sync(*failure);
  --file.pending_accesses;
}

Steps Access::move_alone() {
  if (transfer_.places.empty()) co_return;
  const IndependentHints hints = file_->hints().independent;
  const std::function<void()> move = [&] { moved_ = move_independently(file_->storage, transfer_, hints); };
  if (file_->is_atomic() || is_on_stream) {
    // A stream has no offsets to keep accesses apart, and even a read changes it.
    co_await call(file_->shared().atomically(*this, is_on_stream ? Direction::write : transfer_.direction, move));
  } else {
    co_await on_disk(std::ref(move));
  }
}

/// A stream has no offsets to keep the order, so the ranks take turns.
Steps Access::move_in_rank_order() {
  const collectives::Team team = runtime::team_without_board(process, *communicator);
  runtime::BorrowedSchedule schedule(process);
  prepare(schedule, order_tags_->front());
  if (team.rank > 0) schedule->receive(team, team.rank - 1, {});
  co_await until_done(schedule);
  co_await call(move_alone());
  prepare(schedule, order_tags_->front());
  if (team.rank + 1 < team.size()) schedule->send(team, team.rank + 1, {});
  co_await until_done(schedule);
  prepare(schedule, order_tags_->back());
  collectives::barrier(*schedule, team);
  co_await until_done(schedule);
}

void Access::check_free() const {
  is_freed_ = true;
  if (is_done() && failure) file_->keep_for_sync(*failure);
}

void Access::report(MPI_Status* status) {
  runtime::fill(status, {MPI_ANY_SOURCE, MPI_ANY_TAG, bytes_in_memory_});
  if (failure) throw objects::Error(*failure);
}

}  // namespace verbatim::io
