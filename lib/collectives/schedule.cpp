#include "lib/collectives/schedule.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "lib/cuda/memory.hpp"

namespace verbatim::collectives {

Schedule& Subschedule::begin(const Schedule& parent) {
  if (!schedule_) schedule_ = std::make_unique<Schedule>();
  schedule_->tag_ = parent.tag_;
  schedule_->waiter_ = parent.waiter_;
  schedule_->reduction_ = parent.reduction_;
  schedule_->device_operand_ = parent.device_operand_;
  schedule_->bytes_written_ = parent.bytes_written_;
  schedule_->rewind();
  is_running_ = true;
  return *schedule_;
}

bool Subschedule::advance(Schedule& parent, protocols::Engine& engine) {
  if (!is_running_) return true;
  is_running_ = !schedule_->advance(engine);
  if (is_running_) return false;
  if (const auto& mismatch = schedule_->mismatch()) parent.note_size(mismatch->expected, mismatch->actual);
  schedule_->clear();
  return true;
}

void Schedule::clear() {
  queue_ = nullptr;
  reduction_.reset();
  device_operand_ = {};
  sends_ahead_through_ = nullptr;
  waiter_ = nullptr;
  steps_.clear();
  copy_targets_.clear();
  combinations_.clear();
  calls_.clear();
  stages_.clear();
  branches_.clear();
  kept_.clear();
  held_.clear();
  for (Scratch& block : scratch_) spare_scratch_.give_back(std::move(block.bytes), block.size);
  scratch_.clear();
}

bool Schedule::try_send_ahead(const objects::Team& team, int to, const Buffer& buffer) {
  return sends_ahead_through_->try_send_short(team.to(to, tag_), team.rank, buffer);
}

Schedule::Ticket Schedule::exchange(const objects::Team& team, int to, const Buffer& outgoing, int from,
                                    const Buffer& incoming) {
  // A large receive goes up first, so that its advert is under way. A small send goes first, to save the wait.
  constexpr std::size_t small = 4 << 10;
  if (incoming.size() <= small) send(team, to, outgoing);
  const Ticket arrival = receive(team, from, incoming);
  if (incoming.size() > small) send(team, to, outgoing);
  wait();
  return arrival;
}

void Schedule::combine(const void* left, const void* right, void* out, std::size_t count, Ticket arrival) {
  const bool needs_detour = out == left && !reduction_->can_overwrite_left();
  if (arrival != no_ticket && reduction_->is_plain() && !has_device_operand())
    steps_[arrival].operand = combinations_.size();
  add(Action::combine, {}, {}, combinations_.size());
  combinations_.emplace_back(*reduction_, left, right, needs_detour ? const_cast<void*>(right) : out, count);
  if (needs_detour) copy(elements(right, 0, count), elements(out, 0, count));
}

void Schedule::call(std::size_t bytes, std::function<void()> function) {
  add(Action::call, {}, {nullptr, bytes}, calls_.size());
  calls_.push_back(std::move(function));
}

void Schedule::run(std::unique_ptr<Stage> stage) {
  add(Action::stage, {}, {}, stages_.size());
  stages_.push_back(std::move(stage));
}

void Schedule::branch(std::function<void(Schedule&)> write) {
  join();
  add(Action::branch, {}, {}, branches_.size());
  branches_.push_back(std::move(write));
}

Buffer Schedule::scratch(std::size_t size) {
  scratch_.push_back({spare_scratch_.take(size), size});
  return {scratch_.back().bytes.get(), size};
}

void* Schedule::scratch_elements(std::size_t count) {
  const auto [start, size] = reduction_->room_for(count);
  void* on_device = has_device_operand() ? scratch_on_device(size) : nullptr;
  return reinterpret_cast<void*>((on_device ? reinterpret_cast<std::uintptr_t>(on_device) : scratch(size).base()) -
                                 start);
}

/// Null if the GPU has no room, or if making room could wait for a kernel that waits for this rank. Memory of the
/// host's then serves, more slowly.
void* Schedule::scratch_on_device(std::size_t size) {
  try {
    const cuda::Block block = cuda::memory().use(device_operand_, [&](cuda::Device& device) {
      return device.has_spare(size) || !cuda::memory().kernels_may_wait() ? device.allocate(size) : cuda::Block{};
    });
    kept_.push_back(std::const_pointer_cast<void>(block.owner));
    return block.buffer.data();
  } catch (const datatype::DeviceError&) {
    return nullptr;
  }
}

std::size_t Schedule::scratch_size() const {
  return std::accumulate(scratch_.begin(), scratch_.end(), std::size_t{0},
                         [](std::size_t sum, const Scratch& block) { return sum + block.size; });
}

void Schedule::rewind() {
  next_step_ = oldest_unretired_ = 0;
  mismatch_.reset();
}

template <class Operation>
Operation& Schedule::Stock<Operation>::take() {
  if (idle.empty()) return *all.emplace_back(std::make_unique<Operation>());
  Operation* operation = idle.back();
  idle.pop_back();
  return *operation;
}

/// Returns false if the step has to wait.
[[gnu::always_inline]] inline bool Schedule::take(Step& step, protocols::Engine& engine) {
  const auto start = [&](auto& operation) {
    operation.selector = step.selector;
    operation.buffer = step.buffer;
    operation.waiter = waiter_;
    step.started = &operation;
    engine.start(operation);
  };
  switch (step.action) {
    case Action::send:
      if (!engine.try_send_short(step.selector, static_cast<int>(step.operand), step.buffer)) {
        protocols::Send& send = sends_.take();
        send.source_rank = static_cast<int>(step.operand);
        start(send);
      }
      break;
    case Action::receive: {
      protocols::Receive& receive = receives_.take();
      receive.sink =
          step.operand == no_combination ? nullptr : combinations_[step.operand].as_sink_for(step.buffer.data());
      start(receive);
      break;
    }
    case Action::wait: return retire_all();
    case Action::wait_for: return retire(steps_[step.operand]);
    case Action::copy: {
      const Buffer& to = copy_targets_[step.operand];
      note_size(to.size(), step.buffer.size());
      const Buffer& from = step.buffer;
      const std::size_t size = std::min(from.size(), to.size());
      *bytes_written_ += size;
      if (from.is_host_array() && to.is_host_array()) {
        datatype::copy_bytes(to.data(), from.data(), size);
      } else {
        datatype::copy(from.slice(0, size), to);
      }
      break;
    }
    case Action::combine: *bytes_written_ += combinations_[step.operand].finish(); break;
    case Action::call:
      calls_[step.operand]();
      *bytes_written_ += step.buffer.size();
      break;
    case Action::stage: return stages_[step.operand]->advance(*this, engine);
    case Action::branch:
      branches_[step.operand](branch_.begin(*this));
      branch_.advance(*this, engine);
      break;
    case Action::join: return !branch_.is_running();
  }
  return true;
}

bool Schedule::advance(protocols::Engine& engine) {
  if (queue_ && !has_turn()) return false;
  if (branch_.is_running()) branch_.advance(*this, engine);
  for (; next_step_ < steps_.size(); ++next_step_) {
    if (!take(steps_[next_step_], engine)) return false;
  }
  if (!retire_all() || branch_.is_running()) return false;
  if (queue_) pass_turn();
  return true;
}

bool Schedule::has_turn() {
  if (!queue_->is_member(*this)) queue_->push_back(*this);
  return &queue_->front() == this;
}

void Schedule::pass_turn() {
  queue_->remove(*this);
  if (!queue_->empty() && queue_->front().waiter_) queue_->front().waiter_->wake();
}

/// Returns false if the step's operation is still in flight.
bool Schedule::retire(Step& step) {
  if (!step.started) return true;
  if (!step.started->done) return false;
  // Other ranks are waiting for the data, or would get wrong data from this one.
  if (step.started->has_failed) [[unlikely]]
    throw datatype::DeviceError(datatype::device_memory().last_failure());
  if (step.action == Action::send) {
    sends_.idle.push_back(static_cast<protocols::Send*>(step.started));
  } else {
    auto* receive = static_cast<protocols::Receive*>(step.started);
    note_size(step.buffer.size(), receive->message.size);
    receives_.idle.push_back(receive);
  }
  step.started = nullptr;
  return true;
}

bool Schedule::retire_all() {
  for (; oldest_unretired_ < next_step_; ++oldest_unretired_) {
    if (!retire(steps_[oldest_unretired_])) return false;
  }
  return true;
}

void Schedule::note_size(std::size_t expected, std::size_t actual) {
  if (actual == expected) return;
  if (!mismatch_ || (actual > expected && mismatch_->actual < mismatch_->expected)) mismatch_ = {expected, actual};
}

}  // namespace verbatim::collectives
