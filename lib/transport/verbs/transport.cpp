#include "lib/transport/verbs/transport.hpp"

#include <cstring>

#include "lib/system/agreement.hpp"
#include "lib/system/errors.hpp"
#include "lib/system/host_memory.hpp"
#include "lib/transport/verbs/costs.hpp"
#include "lib/transport/verbs/faults.hpp"

namespace verbatim::transport::verbs {
namespace {

protocols::Costs costs_of(const Limits& limits) {
  protocols::Costs costs = usual_costs;
  costs.max_packet = std::min(costs.max_packet, limits.message_bytes / 8 * 8 - sizeof(Trailer));
  return costs;
}

/// The last quarter of a pool is for connections with nothing outstanding, so that stalled ones cannot hold it all.
bool may_take(const Connection& connection, std::size_t free, std::size_t total) {
  return free > (connection.send_queue.awaits_completion() ? total / 4 : 0);
}

}  // namespace

VerbsTransport::VerbsTransport(const Endpoint& endpoint, const system::Settings& settings, system::Launcher& launcher,
                               std::string address_key)
    : launcher_(launcher),
      address_key_(std::move(address_key)),
      prints_counters_(settings.stats),
      device_(endpoint, settings.verbs, {launcher.size(), system::ranks_on_this_host(launcher).size()}),
      completions_(device_, device_.limits().receive_buffers + device_.limits().receipts),
      receives_(device_),
      factory_(device_, completions_.get(), receives_.get()),
      staging_(device_, std::min(settings.staging_budget, device_.limits().staging_bytes)),
      cache_(device_,
             settings.verbs.cache_budget.value_or(share_of_host_memory(system::ranks_on_this_host(launcher).size()))),
      costs_(costs_of(device_.limits())),
      peers_(launcher.size(), &stranger_),
      credits_(device_.limits()),
      may_add_rings_(settings.verbs.ring_peers > 0),
      inline_bound_(factory_.inline_bytes() > 0 ? factory_.inline_bytes() - sizeof(Trailer) + 1 : 0),
      send_memory_(device_.allocate(device_.limits().send_buffers * buffer_size, IBV_ACCESS_LOCAL_WRITE)),
      send_buffers_(device_.limits().send_buffers),
      receipts_(device_.limits().receipts),
      chain_(device_.limits(), factory_.gather_entries()),
      connector_(device_, factory_, launcher.rank(), launcher.size()) {
  for (SendBuffer& buffer : send_buffers_) {
    buffer.data = send_memory_.data() + free_buffers_.size() * buffer_size;
    free_buffers_.push_back(&buffer);
  }
  for (Receipt& receipt : receipts_) free_receipts_.push_back(&receipt);

  inline_entry_.addr = address_of(inline_packet_.data());
  inline_request_.sg_list = &inline_entry_;
  inline_request_.num_sge = 1;
  inline_request_.send_flags = IBV_SEND_INLINE;
  inline_request_.imm_data = launcher.rank();
  watch_for_wake_ups();
  system::publish_value(launcher, address_key_, address());
}

VerbsTransport::~VerbsTransport() {
  if (!prints_counters_ || !is_started_) return;
  const auto count = [](const char* name, std::size_t number) { return name + std::to_string(number); };
  system::warn("verbs of " + describe(address()) + count(": connections ", counters_.connections) +
               count(", closed ", counters_.closed_connections) +
               count(", packets by queue ", counters_.queue_packets) + count(", by ring ", counters_.ring_packets) +
               count(", registrations ", cache_.counters().registrations) + count(", reused ", cache_.counters().hits) +
               count(", evicted ", cache_.counters().evictions) + count(", bytes copied ", counters_.copied_bytes));
}

void VerbsTransport::start(std::size_t max_packet) {
  costs_.max_packet = max_packet;
  is_started_ = true;
}

bool VerbsTransport::can_post(const Connection& connection) const {
  return connection.send_queue.room() > 0 && may_take(connection, free_receipts_.size(), receipts_.size());
}

SendBuffer* VerbsTransport::take_send_buffer(const Connection& connection) {
  if (!may_take(connection, free_buffers_.size(), send_buffers_.size())) return nullptr;
  SendBuffer* buffer = free_buffers_.back();
  free_buffers_.pop_back();
  return buffer;
}

std::uint64_t VerbsTransport::sign(Connection& connection, std::uint32_t requests) {
  Receipt* receipt = free_receipts_.back();
  free_receipts_.pop_back();
  receipt->connection = &connection;
  receipt->mark = connection.send_queue.add_signalled(requests);
  receipt->buffers = std::exchange(connection.unsignalled_buffers, nullptr);
  return address_of(receipt);
}

void VerbsTransport::complete(Receipt& receipt, protocols::Events& events) {
  receipt.connection->send_queue.complete(receipt.mark);
  for (const Range range : receipt.copy_to) {
    std::memcpy(reinterpret_cast<void*>(range.address), receipt.copy_from, range.length);
    receipt.copy_from += range.length;
  }
  receipt.copy_to.clear();
  for (SendBuffer* buffer = receipt.buffers; buffer != nullptr; buffer = buffer->next) free_buffers_.push_back(buffer);
  if (auto* registration = std::exchange(receipt.registration, nullptr)) cache_.release(registration);
  if (const auto staging = std::exchange(receipt.staging, std::nullopt)) staging_.release(*staging);
  const auto token = std::exchange(receipt.token, std::nullopt);
  free_receipts_.push_back(&receipt);
  if (token) events.on_transfer_done(*token);
}

bool VerbsTransport::poll(protocols::Events& events) {
  bool progressed = false;
  for (Connection* connection : with_rings_) progressed |= receive_from_ring(*connection, events);

  const auto completions = found_.empty() ? completions_.poll(completion_space_) : std::exchange(found_, {});
  for (const ibv_wc& completion : completions) {
    if (completion.status != IBV_WC_SUCCESS) [[unlikely]]
      fail(completion.qp_num, explain_completion(completion));
    if (receives_.owns(completion.wr_id)) {
      receive_from_queue(completion, events);
    } else {
      complete(*reinterpret_cast<Receipt*>(completion.wr_id), events);
    }
  }

  if (connector_.has_news()) [[unlikely]]
    progressed |= take_news();
  if (!closing_.empty()) [[unlikely]]
    progressed |= advance_closings();
  if (!owed_controls_.empty()) progressed |= send_owed_controls();
  return progressed || !completions.empty();
}

void VerbsTransport::fail(std::uint32_t queue_pair_number, const std::string& cause) {
  throw std::runtime_error(connector_.name_connection(queue_pair_number) +
                           " failed: " + (device_.is_port_going_down() ? port_down : cause));
}

void VerbsTransport::fail_post(const Connection& connection, int error) {
  fail(connection.queue_pair->qp_num, "ibv_post_send: " + explain_error(error));
}

}  // namespace verbatim::transport::verbs
