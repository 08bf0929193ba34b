#include "lib/io/shared_state.hpp"

#include "lib/runtime/creation.hpp"

namespace verbatim::io {
namespace {

namespace rma = protocols::rma;

// A rank can have one epoch on each target. That for the pointer lasts as long as the file is open.
constexpr int pointer_rank = 0;
constexpr int lock_rank = 1;

/// A window's locks wake nobody, so this looks at one in each round of progress.
template <class Step>
class Polled final : protocols::Work {
 public:
  Polled(Activity& activity, auto&&... arguments) : activity_(activity), step_(arguments...) { advance(); }
  Activity::Pause ended() {
    return activity_.until("the lock of atomic mode", [this] { return has_ended_; });
  }

 private:
  void advance() override {
    has_ended_ = step_.poll();
    if (!has_ended_) return activity_.process.job->worker.schedule(*this);
    activity_.process.job->worker.note_progress();
    activity_.wake();
  }

  Activity& activity_;
  Step step_;
  bool has_ended_ = false;
};

}  // namespace

SharedState::SharedState(runtime::Process& process, objects::Communicator& parent) : process_(process) {
  if (parent.size() == 1) {
    communicator_ = runtime::split(process, parent, 0, 0);
  } else {
    const MPI_Aint size = parent.rank() == pointer_rank ? sizeof(Offset) : 0;
    window_ = objects::make<runtime::Window>(
        process, parent, runtime::WindowShape{MPI_WIN_FLAVOR_ALLOCATE, nullptr, size, 1, sizeof(Offset)});
    communicator_ = window_->communicator();
    window_->lock(pointer_rank, /*is_exclusive=*/false, /*no_check=*/true);
  }
  // A request that outlives its file has no other handler.
  communicator_->errhandler = process.handles.find<objects::Errhandler>(MPI_ERRORS_RETURN);
}

void SharedState::close() {
  if (!window_) return;
  window_->unlock(pointer_rank);
  window_->close();
  window_ = nullptr;
}

bool SharedState::is_abandoned() const {
  return window_ && !process_.handles.find<runtime::Window>(objects::handle_of<MPI_Win>(window_->number()));
}

Offset SharedState::update_pointer(MPI_Op op, Offset operand) {
  if (!window_) {
    const auto sum = static_cast<Offset>(static_cast<std::uint64_t>(pointer_) + operand);
    return std::exchange(pointer_, op == MPI_REPLACE ? operand : sum);
  }
  Offset before = 0;
  const rma::Operation update{.verb = rma::Verb::accumulate,
                              .source = {&operand, op == MPI_NO_OP ? 0 : sizeof operand},
                              .result = {&before, sizeof before},
                              .target = {nullptr, sizeof before},
                              .op = process_.job->operators.find(MPI_INT64_T, op)};
  window_->start(pointer_rank, 0, update, nullptr);
  window_->flush(pointer_rank, rma::Flush::Depth::target);
  return before;
}

Steps SharedState::atomically(Activity& activity, Direction direction, const std::function<void()>& work) {
  co_await turns_.take(activity);
  if (!window_) {
    co_await activity.on_disk(std::ref(work));
    turns_.pass();
    co_return;
  }
  Polled<rma::Locking> locking(activity, window_->protocol(), lock_rank, direction == Direction::write, false);
  co_await locking.ended();
  co_await activity.on_disk(std::ref(work));
  Polled<rma::Unlocking> unlocking(activity, window_->protocol(), lock_rank);
  co_await unlocking.ended();
  turns_.pass();
}

}  // namespace verbatim::io
