#include "lib/collectives/schedule.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace verbatim::collectives {

void Schedule::clear() {
  sends_ahead_through_ = nullptr;
  steps_.clear();
  copy_targets_.clear();
  combinations_.clear();
  calls_.clear();
  held_.clear();
  for (Scratch& block : scratch_) spare_scratch_.give_back(std::move(block.bytes), block.size);
  scratch_.clear();
}

bool Schedule::try_send_ahead(const Team& team, int to, const Buffer& buffer) {
  return sends_ahead_through_->try_send_short(team.to(to, tag_), team.rank, buffer);
}

Schedule::Ticket Schedule::exchange(const Team& team, int to, const Buffer& outgoing, int from,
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
  if (arrival != no_ticket && reduction_->is_plain()) steps_[arrival].operand = combinations_.size();
  add(Action::combine, {}, {}, combinations_.size());
  combinations_.emplace_back(*reduction_, left, right, needs_detour ? const_cast<void*>(right) : out, count);
  if (needs_detour) copy(elements(right, 0, count), elements(out, 0, count));
}

void Schedule::call(std::function<void()> function) {
  add(Action::call, {}, {}, calls_.size());
  calls_.push_back(std::move(function));
}

Buffer Schedule::scratch(std::size_t size) {
  scratch_.push_back({spare_scratch_.take(size), size});
  return {scratch_.back().bytes.get(), size};
}

void* Schedule::scratch_elements(std::size_t count) {
  const objects::Datatype& type = reduction_->type();
  const MPI_Count span = static_cast<MPI_Count>(std::max<std::size_t>(count, 1) - 1) * type.extent;
  // A user's operator may assign whole structs, padding included, and expects them to be aligned.
  constexpr MPI_Count alignment = alignof(std::max_align_t);
  const MPI_Count padding = std::max<MPI_Count>(std::abs(type.extent) - type.true_extent, 0);
  const MPI_Count lowest = (type.true_lb - padding + std::min<MPI_Count>(span, 0)) & ~(alignment - 1);
  const MPI_Count highest = type.true_lb + type.true_extent + padding + std::max<MPI_Count>(span, 0);
  return reinterpret_cast<void*>(scratch(highest - lowest).base() - lowest);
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
[[gnu::always_inline]] inline bool Schedule::run(Step& step, protocols::Engine& engine) {
  const auto start = [&](auto& operation) {
    operation.selector = step.selector;
    operation.buffer = step.buffer;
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
      if (from.is_contiguous() && to.is_contiguous()) {
        datatype::copy_bytes(to.data(), from.data(), size);
      } else {
        datatype::copy(from.slice(0, size), to);
      }
      break;
    }
    case Action::combine: combinations_[step.operand].finish(); break;
    case Action::call: calls_[step.operand](); break;
  }
  return true;
}

bool Schedule::advance(protocols::Engine& engine) {
  for (; next_step_ < steps_.size(); ++next_step_) {
    if (!run(steps_[next_step_], engine)) return false;
  }
  return retire_all();
}

/// Returns false if the step's operation is still in flight.
bool Schedule::retire(Step& step) {
  if (!step.started) return true;
  if (!step.started->done) return false;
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
