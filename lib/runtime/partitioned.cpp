#include "lib/runtime/partitioned.hpp"

#include <algorithm>
#include <climits>

#include "lib/objects/error.hpp"
#include "lib/runtime/messages.hpp"

namespace verbatim::runtime {

using objects::Space;

Partitioned::Partitioned(const Endpoint& endpoint, int partitions)
    : endpoint_(endpoint), partitions_(partitions), type_(endpoint.type_to_hold()) {
  communicator = *endpoint.communicator;
  is_persistent = true;
  is_active = false;
}

void Partitioned::check_free() const {
  if (!done) objects::fail(MPI_ERR_REQUEST, "request is a partitioned one that is still active; wait for it first");
}

PartitionedSend::PartitionedSend(Process& process, const Endpoint& to, int rank, int partitions)
    : Partitioned(to, partitions), rank_(rank), sends_(partitions), is_ready_(partitions) {
  announcement_.waiter = this;
  announcement_.done = to.is_null;
  if (to.is_null) return;
  if (process.requests.next_partition_tag > INT_MAX - partitions) process.requests.next_partition_tag = 0;
  set_up_ = {process.requests.next_partition_tag, partitions, partition_size()};
  process.requests.next_partition_tag += partitions;

  to.prepare(announcement_);
  announcement_.selector = communicator->targets(Space::partition_set_up).to(rank, to.selector.tag);
  announcement_.buffer = {&set_up_, sizeof set_up_};
  process.engine().start(announcement_);
}

void PartitionedSend::start(Process& process) {
  for (protocols::Send& send : sends_) send.done = false;
  is_ready_.assign(is_ready_.size(), false);
  finished_ = 0;
  process.progress.launch(*this);
}

void PartitionedSend::mark_ready(Process& process, int partition) {
  is_ready_[partition] = true;
  protocols::Send& send = sends_[partition];
  send.waiter = this;
  if (endpoint_.is_null) return send.complete();
  endpoint_.prepare(send);
  send.selector = communicator->targets(Space::partition_data).to(rank_, set_up_.first_tag + partition);
  send.buffer = endpoint_.buffer.slice(partition * partition_size(), partition_size());
  process.engine().start(send);
}

bool PartitionedSend::advance(Process& /*process*/) { return announcement_.done && are_all_done(sends_); }

void PartitionedSend::report(MPI_Status* status) {
  fill(status, no_message);
  std::ranges::for_each(sends_, check_device);
}

PartitionedReceive::PartitionedReceive(Process& process, const Endpoint& from, int rank, int partitions)
    : Partitioned(from, partitions), rank_(rank) {
  announcement_.waiter = this;
  announcement_.done = from.is_null;
  if (from.is_null) return;
  announcement_.selector = communicator->targets(Space::partition_set_up).from(rank, from.selector.tag);
  announcement_.buffer = {&set_up_, sizeof set_up_};
  process.engine().start(announcement_);
}

void PartitionedReceive::start(Process& process) {
  is_posted_ = false;
  finished_ = 0;
  tell_listener_of_all(false);
  // With the set-up in hand, the receives are adverted before this returns.
  if (!announcement_.done) process.progress.step();
  process.progress.launch(*this);
}

bool PartitionedReceive::advance(Process& process) {
  if (!announcement_.done) return false;
  if (!std::exchange(is_posted_, true)) {
    if (receives_.empty()) receives_ = std::vector<Part>(set_up_.partitions);
    for (Part& part : receives_) part.done = false;
    const std::size_t capacity = endpoint_.buffer.size();
    for (int partition = 0; partition < set_up_.partitions; ++partition) {
      Part& receive = receives_[partition];
      const std::size_t start = std::min(capacity, partition * set_up_.partition_size);
      receive.selector = communicator->targets(Space::partition_data).from(rank_, set_up_.first_tag + partition);
      receive.buffer = endpoint_.buffer.slice(start, std::min(capacity - start, set_up_.partition_size));
      receive.whole = this;
      receive.waiter = &receive;
      process.engine().start(receive);
    }
  }
  if (!are_all_done(receives_)) return false;
  tell_listener_of_all(true);
  return true;
}

void PartitionedReceive::on_arrival(const Part& part) {
  wake();
  if (!listener || part.buffer.size() == 0) return;
  const std::size_t start = (&part - receives_.data()) * set_up_.partition_size;
  for (std::size_t own = start / partition_size(); own * partition_size() < start + part.buffer.size(); ++own) {
    if (has_arrived(static_cast<int>(own))) listener(static_cast<int>(own), true);
  }
}

void PartitionedReceive::tell_listener_of_all(bool have_arrived) const {
  for (int partition = 0; listener && partition < partitions(); ++partition) listener(partition, have_arrived);
}

bool PartitionedReceive::has_arrived(int partition) const {
  if (done || !is_posted_ || set_up_.partition_size == 0) return done;
  const std::size_t start = partition * partition_size(), sent_size = set_up_.partition_size;
  // The last is the likeliest to be missing.
  for (std::size_t sent = std::min(receives_.size(), (start + partition_size() + sent_size - 1) / sent_size);
       sent > start / sent_size;) {
    if (!receives_[--sent].done) return false;
  }
  return true;
}

void PartitionedReceive::report(MPI_Status* status) {
  const std::size_t sent = set_up_.partitions * set_up_.partition_size;
  const std::size_t capacity = endpoint_.buffer.size();
  fill(status, endpoint_.is_null ? message_from_null
                                 : protocols::MessageInfo{rank_, endpoint_.selector.tag, std::min(sent, capacity)});
  std::ranges::for_each(receives_, check_device);
  if (sent <= capacity) return;
  objects::fail(MPI_ERR_TRUNCATE, "the partitions from rank ", rank_, " have ", sent, " bytes, but the receive holds ",
                capacity, "; give both sides the same total");
}

}  // namespace verbatim::runtime
