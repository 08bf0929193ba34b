#include "lib/runtime/window.hpp"

#include <algorithm>
#include <climits>
#include <exception>

#include "lib/runtime/creation.hpp"
#include "lib/runtime/gpu/kernel_window.hpp"
#include "lib/runtime/hang_report.hpp"
#include "lib/runtime/timeline.hpp"
#include "lib/runtime/window_memory.hpp"
#include "lib/system/clock.hpp"
#include "protocols/rma/placement.hpp"

namespace verbatim::runtime {

/// Puts a call on the timeline, unless it fails.
class Window::Call {
 public:
  explicit Call(Window& window, int rank = rma::all_ranks, std::int64_t bytes = -1)
      : window_(window), rank_(rank), bytes_(bytes), began_(window.is_traced_ ? system::now_nanoseconds() : 0) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    if (!window_.is_traced_ || std::uncaught_exceptions() > 0) return;
    window_.process_.job->timeline->on_window_call(window_.process_.current_call, window_.title(), rank_, bytes_,
                                                   began_);
  }

 private:
  Window& window_;
  int rank_;
  std::int64_t bytes_;
  std::int64_t began_;
};

Window::Window(Process& process, objects::Communicator& parent, const WindowShape& shape)
    : Object(kind),
      errhandler(process.handles.find<objects::Errhandler>(MPI_ERRORS_ARE_FATAL)),
      is_traced_(process.job->timeline != nullptr),
      process_(process),
      shape_(shape),
      narrow_unit_(shape.unit > INT_MAX ? MPI_UNDEFINED : static_cast<int>(shape.unit)),
      communicator_(split(process, parent, 0, 0)) {
  process.handles.lend(*communicator_);
  process.handles.lend(*this);
  set_name("");
  const objects::Team team = communicator_->locals();
  const bool is_shared = shape.flavor == MPI_WIN_FLAVOR_SHARED;
  const bool allocates = is_shared || shape.flavor == MPI_WIN_FLAVOR_ALLOCATE;
  const auto size = static_cast<std::size_t>(shape.size);
  WindowMemory memory = map_window_memory(process, *communicator_, {allocates ? size : 0, shape.alignment},
                                          is_shared || process.job->fabric.has_shared_memory());
  if (is_shared && std::ssize(memory.neighbours) < team.size()) {
    objects::fail(MPI_ERR_RMA_SHARED, "comm spans several hosts; split it with MPI_Comm_split_type first");
  }
  for (rma::Neighbour& neighbour : memory.neighbours) {
    if (!allocates) neighbour.memory.reset();
    if (neighbour.rank != team.rank) continue;
    if (allocates) shape_.base = reinterpret_cast<void*>(*neighbour.memory);
    neighbour.memory = reinterpret_cast<std::uintptr_t>(shape_.base);
  }
  mapping_ = std::move(memory.mapping);
  protocol_ = &process.job->windows.make({.rank = team.rank,
                                          .peers = {team.peers, static_cast<std::size_t>(team.size())},
                                          .memory = {reinterpret_cast<std::uintptr_t>(shape_.base), size},
                                          .unit = static_cast<std::size_t>(shape.unit),
                                          .is_dynamic = shape.flavor == MPI_WIN_FLAVOR_DYNAMIC,
                                          .neighbours = std::move(memory.neighbours),
                                          .kind = shape.kind});
  protocol_->connect(gather_from_all(process, *communicator_, protocol_->introduction(), [] {}));
  if (!is_traced_) untraced_targets_ = protocol_->targets();
  drain(process, *communicator_);
}

void Window::close() {
  process_.progress.wait_until([&] { return protocol_->is_idle(); });
  protocol_->unmap_devices();
  drain(process_, *communicator_);
  set_kind(objects::Kind::none);
  process_.job->windows.destroy(*protocol_);
}

void Window::abandon_all(const objects::Handles& handles) {
  while (auto* window = handles.find_if<Window>([](const Window& /*any*/) { return true; })) {
    window->set_kind(objects::Kind::none);
    if (const auto kernel_window = std::exchange(window->kernel_window, nullptr)) kernel_window->abandon();
  }
}

objects::AttributeValue Window::predefined_attribute(int keyval) {
  using objects::AttributeValue;
  switch (keyval) {
    case MPI_WIN_BASE: return AttributeValue::of_address(shape_.base);
    case MPI_WIN_DISP_UNIT: return AttributeValue::of_integer_at(&narrow_unit_);
    case MPI_WIN_SIZE: return AttributeValue::of_integer_at(&shape_.size);
    case MPI_WIN_CREATE_FLAVOR: return AttributeValue::of_integer_at(&shape_.flavor);
    default: return AttributeValue::of_integer_at(&model_);
  }
}

void Window::set_name(std::string_view name) {
  name_ = name;
  communicator_->name = name.empty() ? objects::text_of("window ", number()) : objects::text_of("window ", name);
}

void Window::start(int rank, MPI_Aint displacement, const rma::Operation& operation, rma::Tracker* tracker) {
  const Call call(*this, rank, static_cast<std::int64_t>(operation.target.size()));
  Progress& progress = process_.progress;
  rma::Target& target = protocol_->target(rank);
  protocol_->epochs.begin_access(target);
  make_progress_if_due();
  // Each operation that waits for room is tried in every round of progress.
  constexpr std::size_t most_outstanding = 64;
  progress.wait_until([&] { return target.outstanding() < most_outstanding; });
  if (protocol_->is_dynamic) {
    rma::Placement placement(target, displacement, operation, tracker);
    progress.wait_until([&] { return placement.poll(); });
  } else {
    protocol_->start(target, displacement, operation, tracker);
  }
  // The kernel copy ends at once, so the target's lock need not be kept until the next call.
  while (target.control && target.is_accumulating() && progress.step()) {
  }
}

void Window::make_progress_if_due() {
  if (may_skip_progress()) return;
  calls_until_progress_ = 255;
  process_.progress.test();
}

void Window::lock(int rank, bool is_exclusive, bool no_check) {
  const Call call(*this, rank);
  make_progress_if_due();
  rma::Locking locking(*protocol_, rank, is_exclusive, no_check);
  // The adapter's looks at a lock count as progress, which would keep the rank's own watch from reporting.
  HangWatch watch(process_.settings.report_hang, std::nullopt);
  process_.progress.wait_until([&] {
    if (locking.poll()) return true;
    if (watch.is_on() && !protocol_->waiting_locks.empty() &&
        protocol_->waiting_locks.front().owner().cohort == rma::Cohort::adapter) {
      const std::uint64_t holders = protocol_->waiting_locks.front().last_seen_claims().word;
      if (const auto occasion = watch.look(system::now_nanoseconds(), holders)) report_hang(process_, *occasion);
    }
    return false;
  });
}

void Window::unlock(int rank) {
  const Call call(*this, rank);
  rma::Unlocking unlocking(*protocol_, rank);
  process_.progress.wait_until([&] { return unlocking.poll(); });
}

void Window::flush(int rank, rma::Flush::Depth depth) {
  const Call call(*this, rank);
  protocol_->epochs.check_flush(rank);
  rma::Flush flush(*protocol_, rank, depth);
  process_.progress.wait_until([&] { return flush.poll(); });
  make_progress_if_due();
}

void Window::sync() {
  make_progress_if_due();
  rma::fence_memory();
}

void Window::barrier() {
  const BorrowedSchedule schedule(process_);
  schedule->set_tag(communicator_->next_collective_tag(/*is_blocking=*/true));
  collectives::barrier(*schedule, team_for(process_, *communicator_, Form::blocking, *schedule));
  run_to_the_end(process_, *schedule);
}

void Window::fence(bool opens_an_epoch) {
  const Call call(*this);
  protocol_->epochs.begin_fence();
  rma::Flush flush(*protocol_, rma::all_ranks, rma::Flush::Depth::target);
  process_.progress.wait_until([&] { return flush.poll(); });
  is_in_fence = true;
  barrier();
  is_in_fence = false;
  protocol_->epochs.end_fence(opens_an_epoch);
}

/// The program may not call MPI again for long, so the notices that its peers wait for leave first.
void Window::wait_for_backlogs(const std::vector<int>& ranks) {
  for (const int rank : ranks) {
    const protocols::Connection& connection = protocol_->worker.connection(protocol_->peers[rank]);
    process_.progress.wait_until([&] { return !connection.has_backlog(); });
  }
}

void Window::post(std::vector<int> origins, bool no_check) {
  const Call call(*this);
  protocol_->epochs.post(std::move(origins), no_check);
}

void Window::start_epoch(std::vector<int> targets, bool no_check) {
  const Call call(*this);
  protocol_->epochs.start(std::move(targets), no_check);
  process_.progress.wait_until([&] { return protocol_->epochs.poll_start(); });
}

void Window::complete() {
  const Call call(*this);
  protocol_->epochs.begin_complete();
  rma::Flush flush(*protocol_, rma::all_ranks, rma::Flush::Depth::target);
  process_.progress.wait_until([&] { return flush.poll(); });
  wait_for_backlogs(protocol_->epochs.end_complete());
}

void Window::wait() {
  const Call call(*this);
  process_.progress.wait_until([&] { return protocol_->epochs.poll_wait(); });
}

bool Window::test() {
  process_.progress.test();
  return protocol_->epochs.poll_wait();
}

}  // namespace verbatim::runtime
