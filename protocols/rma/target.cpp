#include "protocols/rma/target.hpp"

#include <algorithm>

#include "protocols/rma/window.hpp"

namespace verbatim::protocols::rma {
namespace {

std::shared_ptr<const datatype::Layout> layout_of(const Buffer& buffer) {
  return buffer.layout() ? buffer.layout()->shared_from_this() : nullptr;
}

}  // namespace

Outstanding::Outstanding(Target& to, const Operation& started, RegionKey memory_key, Tracker* its_tracker)
    : Completion{false, this},
      target(to),
      operation(started),
      key(memory_key),
      tracker(its_tracker),
      layouts{layout_of(started.source), layout_of(started.result), layout_of(started.target)} {}

void Outstanding::wake() { target.end(*this); }

Target::Target(Window& own_window, int own_rank, const Neighbour* neighbour)
    : window(own_window),
      rank(own_rank),
      peer(window.peers[rank]),
      card(window.card_of(rank)),
      control(neighbour ? neighbour->control : nullptr),
      device_mapping_(control && rank != window.rank ? window.map(card.device) : nullptr),
      mapped_kind(rank == window.rank ? window.memory_kind
                  : device_mapping_   ? MemoryKind::device
                                      : MemoryKind::host),
      is_mapped(device_mapping_ || (neighbour && neighbour->memory)),
      memory{device_mapping_ ? device_mapping_->translate(card.memory.address)
             : is_mapped     ? *neighbour->memory
                             : card.memory.address,
             card.memory.length},
      cohort(!control && card.atomics_key != RegionKey::relayed && window.has_adapter_for(rank) ? Cohort::adapter
                                                                                                : Cohort::processor),
      claim_(Claims::of(LockMode::exclusive, window.rank)),
      traffic_(window.windows.traffic[window.route_to(rank)]) {}

WindowHeader Target::header(Kind kind) const { return {kind, window.rank, card.window}; }

Accumulator& Target::accumulator() {
  if (accumulator_) return *accumulator_;
  const bool can_copy = (window.is_dynamic ? card.control_key : card.memory_key).direct != RegionKey::relayed;
  const bool is_passive =
      is_mapped || (can_lock_alone() && can_copy && window.worker.connection(peer).costs().has_rdma);
  accumulator_ = is_passive ? make_locked_accumulator(*this) : make_served_accumulator(*this);
  return *accumulator_;
}

void Target::start(const Operation& operation, RegionKey key, Tracker* tracker) {
  if ((is_mapped || operation.target.is_on_device()) && operation.verb != Verb::accumulate) return operation.apply();
  if (is_mapped && outstanding_.empty() && try_accumulate([&] { operation.apply(); })) return;

  Outstanding& record = window.windows.outstanding.make(*this, operation, key, tracker);
  record.number = ++started_;
  outstanding_.push_back(record);
  ++outstanding_count_;
  if (is_flushed()) window.unflushed.push_back(*this);
  if (tracker) *tracker = {tracker->parts + 1, false};
  switch (operation.verb) {
    case Verb::put:
      last_put_ = record.number;
      return window.transfers.put(peer, operation.source, operation.target, key, record);
    case Verb::get: return window.transfers.get(peer, operation.result, operation.target, key, record);
    case Verb::accumulate: return accumulator().start(record);
  }
}

void Target::end(Outstanding& operation) {
  if (Tracker* tracker = operation.tracker) tracker->done = --tracker->parts == 0;
  outstanding_.remove(operation);
  --outstanding_count_;
  window.windows.outstanding.destroy(operation);
}

bool Target::flush(std::uint64_t number) {
  if (!has_ended(number)) return false;
  const std::uint64_t last_put = std::min(number, last_put_);
  if (landing_.done && landing_through_ < last_put) {
    landed_ = std::exchange(landing_through_, number);
    window.worker.flush(peer, landing_);
  }
  if (landing_.done) landed_ = landing_through_;
  const bool is_confirmed = !accumulator_ || accumulator_->confirm(number);
  if (!is_confirmed || landed_ < last_put) return false;
  if (number == started_ && !is_flushed()) window.unflushed.remove(*this);
  return true;
}

}  // namespace verbatim::protocols::rma
