#include "bench/model/timed_job.hpp"

#include <algorithm>

#include "bench/model/prices.hpp"
#include "datatype/range_lists.hpp"
#include "lib/transport/verbs/costs.hpp"

namespace verbatim::model {

using Move = SimulatedFabric::Move;

void TimedJob::Core::charge_copy(std::size_t bytes, std::size_t block) {
  now += price::copied_byte * static_cast<double>(bytes);
  if (block > 0) now += price::copied_block * static_cast<double>(bytes) / static_cast<double>(block);
}

void TimedJob::Core::on_send(Send& send) {
  if (send.is_packed_whole) charge_copy(send.buffer.size(), owner->packed_block);
}

void TimedJob::Core::on_received(const Receive& receive) {
  if (owner->packs_whole_ && receive.message.size > 0) charge_copy(receive.message.size, owner->packed_block);
}

void TimedJob::Core::on_copy(const Operation& operation, Copy /*copy*/, std::size_t bytes, std::int64_t /*began*/) {
  charge_copy(bytes, operation.buffer.is_contiguous() ? 0 : operation.buffer.mean_block());
}

TimedJob::TimedJob(const Experiment& experiment)
    : are_registrations_cached_(experiment.are_registrations_cached),
      packs_whole_(experiment.preferences.scheme == Scheme::whole),
      cores_(experiment.cluster.hosts.size()),
      job_(experiment.cluster, conditions_for(experiment)),
      links_(job_.hosts.count()) {
  for (Core& core : cores_) core.owner = this;
  job_.warm_up();
  job_.fabric.meter = this;
  job_.fabric.before_packet = [this](int /*from*/, int to, PacketBytes /*packet*/) { cores_[to].now += price::packet; };
}

Conditions TimedJob::conditions_for(const Experiment& experiment) {
  Conditions conditions;
  conditions.costs = transport::verbs::usual_costs;
  experiment.adjust(conditions.costs);
  conditions.preferences = experiment.preferences;
  conditions.unexpected_share = 64 << 20;
  conditions.advert_history = max_advert_history;
  conditions.observer_of = [this](int rank) -> Observer* { return &cores_[rank]; };
  return conditions;
}

double& TimedJob::clock_of(int rank) {
  Core& core = cores_[rank];
  const collectives::host::Arena& arena = *job_.ranks[rank].arena;
  const std::size_t bytes = job_.ranks[rank].schedule.bytes_written() + arena.bytes;
  core.charge_copy(bytes - std::exchange(core.bytes_charged, bytes), 0);
  return core.now +=
         price::board_call * static_cast<double>(arena.calls - std::exchange(core.calls_charged, arena.calls));
}

/// Returns when the data has arrived. The switch never blocks, and a small packet slips past the large ones of others.
double TimedJob::cross_wire(int from, int to, double start, std::size_t bytes, double least) {
  const double duration = std::max(price::wire_byte * static_cast<double>(bytes), least);
  if (bytes <= price::largest_inline) return start + duration + price::wire_latency;
  double &out = links_[job_.hosts.host_of(from)].out, &in = links_[job_.hosts.host_of(to)].in;
  out = std::max(out, start + price::fetch) + duration;
  in = std::max(in + duration, out);
  return in + price::wire_latency;
}

void TimedJob::deliver(const Move& move, double time, bool keeps_order) {
  double& last = last_arrivals_[{move.from, move.to}];
  if (keeps_order) time = last = std::max(last, time);
  events_.push({time, events_made_++, move, 0});
}

void TimedJob::on_packet(const Move& move, std::size_t size) {
  double& now = clock_of(move.from) += price::packet;
  if (are_neighbours(move.from, move.to)) return deliver(move, now + price::host_latency, true);
  now += price::post;
  deliver(move, cross_wire(move.from, move.to, now, size, price::adapter_request), true);
}

void TimedJob::on_transfer(const Move& move, Access access, const Transfer& transfer, bool is_from_staging) {
  const std::size_t bytes = datatype::total_length(transfer.local);
  double& now = clock_of(move.from);
  if (are_neighbours(move.from, move.to)) {
    now += price::kernel_copy + price::kernel_copied_byte * static_cast<double>(bytes);
    return deliver(move, now, access == Access::write);
  }
  const Range first = transfer.local.front(), last = transfer.local.back();
  if (!is_from_staging) on_exposure(move.from, {first.address, last.address + last.length - first.address});
  // A request has one remote range, and up to 20 local ones.
  const auto requests = static_cast<double>(std::max(transfer.remote.size(), (transfer.local.size() + 19) / 20));
  const double entries =
      price::gather_entry * static_cast<double>(std::max(transfer.local.size(), transfer.remote.size()));
  now += price::post * requests + entries;
  const double least = price::adapter_request * requests + entries;
  if (access == Access::write) return deliver(move, cross_wire(move.from, move.to, now, bytes, least), true);
  deliver(move, cross_wire(move.to, move.from, now + price::wire_latency, bytes, least), false);
}

void TimedJob::on_exposure(int rank, Range range) {
  clock_of(rank) += are_registrations_cached_
                        ? price::cached_registration
                        : price::registration + price::pinned_byte * static_cast<double>(range.length);
}

void TimedJob::on_wake(int rank, int sleeper) { give_turn(sleeper, clock_of(rank) + price::host_latency); }

void TimedJob::compute(Schedule& schedule, int rank, double microseconds) {
  schedule.call(0, [=, this] { cores_[rank].now += 1000 * microseconds; });
  // What comes meanwhile is seen only afterwards.
  struct Pause final : collectives::Stage {
    bool advance(Schedule& /*schedule*/, Engine& /*engine*/) override { return !(is_paused = !is_paused); }
    bool is_paused = false;
  };
  schedule.run(std::make_unique<Pause>());
}

/// A rank that has nothing to do waits for the fabric or a neighbour to give it its next turn.
void TimedJob::take_turn(int rank, double time) {
  Core& core = cores_[rank];
  if (core.now > time) {
    if (!std::exchange(core.is_due, true)) give_turn(rank, core.now);
    return;
  }
  core.now = time;
  core.is_due = false;
  Worker& worker = job_.fabric.worker(rank);
  const bool happened = worker.progress();
  if (!core.end && job_.advance(rank)) core.end = clock_of(rank);
  if (happened || clock_of(rank) > time || worker.prepare_for_sleep() == Sleep::not_at_all) {
    core.is_due = true;
    give_turn(rank, core.now);
  }
}

std::vector<double> TimedJob::run(const SimulatedJob::Write& write) {
  const double start = latest_;
  for (int rank = 0; rank < job_.size(); ++rank) {
    job_.begin(rank, write);
    clock_of(rank) = start;
    cores_[rank].end.reset();
    give_turn(rank, start);
  }
  while (!events_.empty()) {
    const Event event = events_.top();
    events_.pop();
    latest_ = event.time;
    take_turn(event.move ? job_.fabric.make(*event.move) : event.rank, event.time);
  }
  std::vector<double> ends;
  for (const Core& core : cores_) {
    require(core.end.has_value(), "a rank never ends");
    ends.push_back((*core.end - start) / 1000);
  }
  return ends;
}

}  // namespace verbatim::model
